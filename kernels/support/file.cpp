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
#include <random>
#include <system_error>
#include <thread>

namespace lockstep {
namespace {

[[noreturn]] void fail_on(const Path& path, std::string_view action, Exit exit = Exit::failed) {
  const std::string cause = std::generic_category().message(errno);
  fail(exit, "{}: cannot {}: {}", path.string(), action, cause);
}

/// A turn among the writers of a file on any host. It is a file too, since making one is atomic everywhere.
class Turn {
 public:
  explicit Turn(const Path& shared) : path_(shared.string() + ".lock") {
    using Clock = std::chrono::steady_clock;
    // A lock that stays the same for so long is a dead writer's.
    constexpr std::chrono::seconds kPatience{10};
    constexpr int kLongestPauseMs = 500;
    std::minstd_rand random(std::random_device{}());
    std::tuple<ino_t, time_t, long> seen{};
    Clock::time_point since = Clock::now();
    for (int pause_ms = 2;; pause_ms = std::min(2 * pause_ms, kLongestPauseMs)) {
      const int made = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      is_held_ = made >= 0;
      if (is_held_) ::close(made);
      // Whoever may write the file and not its folder goes on without.
      if (is_held_ || errno != EEXIST) return;
      struct stat status {};
      ::lstat(path_.c_str(), &status);
      const std::tuple now{status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
      if (std::exchange(seen, now) != now) since = Clock::now();
      if (Clock::now() - since > kPatience && ::unlink(path_.c_str()) != 0 && errno != ENOENT) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(1 + random() % pause_ms));
    }
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (is_held_) ::unlink(path_.c_str());
  }

 private:
  Path path_;
  bool is_held_ = false;
};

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

File File::extend(const Path& path) { return {path, O_RDWR | O_CREAT | O_APPEND, Exit::failed}; }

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

void append_lines(const Path& path, std::string_view lines, std::string_view header) {
  const Turn turn(path);
  // Opened only now, which is when a network file system looks at its server.
  const File file = File::extend(path);
  flock(file.descriptor(), LOCK_EX);  // Older versions know only this lock.
  const int64_t size = file.size();
  const auto before = [&](int64_t end) {
    char last = '\n';
    if (end > 0) file.read(end - 1, std::as_writable_bytes(std::span(&last, 1)));
    return last;
  };
  // A line of JSON that only lacks its end is kept.
  const bool lacks_end = before(size) == '}';
  int64_t whole = size;
  while (!lacks_end && before(whole) != '\n') --whole;
  if (whole < size) file.truncate(whole);
  const std::string text = fmt::format("{}{}", lacks_end ? "\n" : whole == 0 ? header : "", lines);
  file.write(whole, std::as_bytes(std::span(text)));
  file.sync();
}

void read_lines(const Path& path, const std::function<void(std::string_view, int64_t)>& take, int64_t first) {
  constexpr size_t kChunk = 1 << 18;
  const File file = File::open(path);
  std::string text;
  for (int64_t number = 1;;) {
    const size_t kept = text.size();
    text.resize(kept + kChunk);
    const ssize_t count = ::pread(file.descriptor(), &text[kept], kChunk, first);
    if (count < 0) fail_on(path, "read");
    if (count == 0) return;
    first += count;
    text.resize(kept + count);
    size_t start = 0;
    for (size_t end = text.find('\n', kept); end != std::string::npos; end = text.find('\n', start = end + 1))
      take(std::string_view(text).substr(start, end - start), number++);
    text.erase(0, start);
  }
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
