#include "checkpoint/formats/seal.h"

#include <charconv>

#include "kernels/support/bytes.h"
#include "kernels/support/hash.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

constexpr std::string_view kOpening = "lockstep seal\nbytes ";
constexpr int64_t kChunkBytes = 1 << 18;

std::string seal_for(const File& file) {
  std::string text = fmt::format("{}{}\nxxh3 {}\n", kOpening, file.size(), hex(hash_file(file, kSealBytes)));
  text.resize(kSealBytes);
  return text;
}

}  // namespace

uint64_t hash_file(const File& file, int64_t first) {
  const int64_t size = file.size();
  uint64_t hash = 0;
  Bytes chunk;
  for (int64_t offset = first; offset < size; offset += kChunkBytes) {
    chunk.resize(std::min(kChunkBytes, size - offset));
    file.read(offset, chunk);
    hash = hash_bytes(chunk, hash);
  }
  return hash;
}

void seal(const Path& path) {
  const File file = File::edit(path);
  const std::string text = seal_for(file);
  file.write(0, std::as_bytes(std::span(text)));
  file.sync();
}

void write_sealed(const Path& path, const std::function<void(const Path&)>& write) {
  require_replaceable(path);
  const Path temporary = temporary_for(path);
  try {
    write(temporary);
    seal(temporary);
    move_durably(temporary, path);
  } catch (const Error&) {
    std::error_code ignored;
    std::filesystem::remove(temporary, ignored);
    throw;
  }
}

void check_seal(const Path& path) {
  const File file = File::open(path, Exit::failed);
  const int64_t size = file.size();
  if (size < kSealBytes) fail(Exit::damaged, "{}: is cut short, at {}", path.string(), counted(size, "byte"));
  std::string found(kSealBytes, '\0');
  file.read(0, std::as_writable_bytes(std::span(found)));
  if (!found.starts_with(kOpening)) {
    fail(Exit::damaged, "{}: has no seal; its start was overwritten, or Lockstep did not write it", path.string());
  }
  int64_t sealed_size = 0;
  std::from_chars(found.data() + kOpening.size(), found.data() + found.size(), sealed_size);
  if (sealed_size != size)
    fail(Exit::damaged, "{}: has {} bytes, but was sealed with {}", path.string(), size, sealed_size);
  if (found != seal_for(file))
    fail(Exit::damaged, "{}: fails its hash; it has changed since it was written", path.string());
}

}  // namespace lockstep
