#include "kernels/support/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace lockstep {
namespace {

[[noreturn]] void fail_on(const Path& path, std::string_view action, Exit exit = Exit::failed) {
  const std::string cause = std::generic_category().message(errno);
  fail(exit, "{}: cannot {}: {}", path.string(), action, cause);
}

}  // namespace

File::File(Path path, int flags, Exit exit)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_on(path_, "open", exit);
}

File File::open(const Path& path, Exit exit) {
  // Without O_NONBLOCK, opening a pipe by mistake would hang.
  File file(path, O_RDONLY | O_NONBLOCK, exit);
  struct stat status {};
  if (::fstat(file.descriptor_, &status) != 0) fail_on(path, "examine", exit);
  if (!S_ISREG(status.st_mode)) {
    fail(exit, "{}: is {}", path.string(), S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file");
  }
  return file;
}

File File::edit(const Path& path) { return {path, O_RDWR | O_CREAT, Exit::failed}; }

File File::create(const Path& path) { return {path, O_RDWR | O_CREAT | O_TRUNC, Exit::failed}; }

File::File(File&& other) noexcept : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

int64_t File::size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail_on(path_, "examine");
  return status.st_size;
}

void File::read(int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_on(path_, "read");
    if (count == 0) fail(Exit::failed, "{}: ends early, at byte {}", path_.string(), offset);
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void File::write(int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_on(path_, "write");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void File::truncate(int64_t size) const {
  if (::ftruncate(descriptor_, size) != 0) fail_on(path_, "truncate");
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) fail_on(path_, "sync");
}

Mapping::Mapping(const File& file) {
  const auto size = static_cast<size_t>(file.size());
  if (size == 0) return;
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (start == MAP_FAILED) fail_on(file.path(), "map");
  bytes_ = {static_cast<std::byte*>(start), size};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) ::munmap(bytes_.data(), bytes_.size());
}

ScratchFolder::ScratchFolder(const Path& within) {
  std::string pattern = within / "lockstep-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    fail(Exit::failed, "{}: cannot make a temporary folder: {}", within.string(),
         std::generic_category().message(errno));
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_input(const Path& path, int64_t limit_bytes) {
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!stream) fail_on(path, "open", Exit::bad_input);
  std::string text;
  std::array<char, 1 << 14> chunk{};
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), stream.get())) {
    text.append(chunk.data(), count);
    if (std::ssize(text) > limit_bytes) refuse("{}: is larger than the limit of {} bytes", path.string(), limit_bytes);
  }
  if (std::ferror(stream.get()) != 0) fail_on(path, "read", Exit::bad_input);
  return text;
}

void sync_folder_of(const Path& path) {
  const Path folder = path.has_parent_path() ? path.parent_path() : ".";
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) fail_on(folder, "open");
  // Some network file systems cannot sync a folder, and say so with EINVAL.
  const bool synced = ::fsync(descriptor) == 0 || errno == EINVAL;
  ::close(descriptor);
  if (!synced) fail_on(folder, "sync");
}

void make_folder(const Path& folder) {
  std::error_code error;
  const bool created = std::filesystem::create_directories(folder, error);
  if (error) fail(Exit::failed, "{}: cannot create this folder: {}", folder.string(), error.message());
  if (created) sync_folder_of(folder);
}

void move_durably(const Path& from, const Path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_on(from, "move to " + to.string());
  sync_folder_of(to);
  if (from.parent_path() != to.parent_path()) sync_folder_of(from);
}

Path temporary_for(const Path& path) { return path.string() + ".tmp"; }

void append_lines(const Path& path, std::string_view lines) {
  const File file = File::edit(path);
  // On a file system without locks this fails, and two jobs that append in the same instant may lose a line.
  flock(file.descriptor(), LOCK_EX);
  int64_t whole = file.size();
  if (std::byte last{}; whole > 0) {
    // A line of JSON that only lacks its end is kept.
    file.read(whole - 1, {&last, 1});
    if (last == std::byte{'}'}) file.write(whole++, std::as_bytes(std::span("\n", 1)));
  }
  for (std::byte last{}; whole > 0; --whole) {
    file.read(whole - 1, {&last, 1});
    if (last == std::byte{'\n'}) break;
  }
  file.truncate(whole);
  file.write(whole, std::as_bytes(std::span(lines)));
  file.sync();
}

void require_replaceable(const Path& path) {
  std::error_code absent;
  const auto status = std::filesystem::symlink_status(path, absent);
  if (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status))
    refuse("{}: is {}, and writing would replace it; name a file", path.string(),
           std::filesystem::is_symlink(status) ? "a symbolic link" : "not a regular file");
}

void write_atomically(const Path& path, std::string_view text) {
  require_replaceable(path);
  const File file = File::create(temporary_for(path));
  file.write(0, std::as_bytes(std::span(text)));
  file.sync();
  move_durably(file.path(), path);
}

}  // namespace lockstep
