#include "checkpoint/ledger/frames.h"

#include <algorithm>

#include "kernels/ops/tensor.h"
#include "kernels/support/hash.h"

namespace lockstep {
namespace {

constexpr std::string_view kSignature = "LOCKSTEP LEDGER\n";
constexpr int64_t kSignatureBytes = 32;
constexpr int64_t kSectorBytes = 512;

/// It has a hash of its own, so that a damaged length is not taken for a torn tail.
struct Header {
  uint32_t length = 0;
  FrameKind kind{};
  uint64_t check = 0;
};
constexpr int64_t kHeaderBytes = sizeof(Header);
constexpr int64_t kHashBytes = sizeof(uint64_t);

uint64_t header_check(const Header& header, FramePosition position) {
  return hash_bytes(pack(header.length, header.kind), position.previous_hash);
}

template <class T>
T read_value(const File& file, int64_t offset) {
  T value{};
  file.read(offset, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

Bytes signature(uint64_t version) {
  const auto text = std::as_bytes(std::span(kSignature));
  Bytes bytes = pack(version, hash_bytes(text, version));
  bytes.insert(bytes.begin(), text.begin(), text.end());
  return bytes;
}

bool is_zero_from(const File& file, int64_t offset, int64_t size) {
  for (Bytes chunk; offset < size; offset += std::ssize(chunk)) {
    chunk.resize(std::min<int64_t>(size - offset, 1 << 16));
    file.read(offset, chunk);
    if (std::ranges::any_of(chunk, [](std::byte byte) { return byte != std::byte{0}; })) return false;
  }
  return true;
}

enum class Reading { whole, torn, damaged };

/// After a power cut a file can have its new size and not its last sectors, which then read as zeros. Only a run of
/// zeros too long to be part of a hash counts, so that a flipped bit in the last frame is still damage.
Reading torn_or_damaged(const File& file, int64_t start, int64_t end, int64_t size) {
  const int64_t sector = std::max(start, (end - 1) / kSectorBytes * kSectorBytes);
  return size - sector >= 4 && is_zero_from(file, sector, size) ? Reading::torn : Reading::damaged;
}

/// Reads the frame at `frame.position`.
Reading try_read(const File& file, int64_t size, Frame& frame) {
  const int64_t start = frame.position.offset;
  if (start + kHeaderBytes > size) return Reading::torn;
  const auto header = read_value<Header>(file, start);
  if (header.check != header_check(header, frame.position))
    return torn_or_damaged(file, start, start + kHeaderBytes, size);
  const int64_t end = start + kHeaderBytes + header.length + kHashBytes;
  if (end > size) return Reading::torn;
  frame.kind = header.kind;
  frame.payload.resize(header.length + kHashBytes);
  file.read(start + kHeaderBytes, frame.payload);
  const auto hash = unpack<uint64_t>(std::span(frame.payload).last(kHashBytes));
  frame.payload.resize(header.length);
  if (hash != hash_bytes(frame.payload, header.check)) return torn_or_damaged(file, start, end, size);
  frame.next = {end, hash};
  return Reading::whole;
}

void check_signature(const File& file) {
  Bytes found(kSignatureBytes);
  if (file.size() >= kSignatureBytes) file.read(0, found);
  const auto version = unpack<uint64_t>(std::span(found).subspan(kSignature.size()));
  if (found != signature(version)) fail(Exit::damaged, "{}: does not begin as a ledger does", file.path().string());
  if (version > kLedgerFormatVersion) {
    refuse("{}: has format version {}, and this Lockstep reads up to {}; use a newer one", file.path().string(),
           version, kLedgerFormatVersion);
  }
}

}  // namespace

FrameScan scan_frames(const File& file, const std::function<void(const Frame&)>& visit,
                      std::optional<FramePosition> from) {
  check_signature(file);
  const int64_t size = file.size();
  FrameScan scan{.end = from.value_or(FramePosition{kSignatureBytes, 0}), .damage = {}};
  for (Frame frame; scan.end.offset < size;) {
    frame.position = scan.end;
    const Reading reading = try_read(file, size, frame);
    if (reading == Reading::torn) scan.torn_bytes = size - scan.end.offset;
    if (reading == Reading::damaged) scan.damage = fmt::format("the record at byte {} fails its hash", scan.end.offset);
    if (reading != Reading::whole) break;
    try {
      visit(frame);
    } catch (const Error& error) {
      if (error.exit() != Exit::damaged) throw;
      scan.damage = fmt::format("at byte {}, {}", scan.end.offset, error.what());
      break;
    }
    scan.end = frame.next;
  }
  return scan;
}

Frame read_frame(const File& file, FramePosition position) {
  Frame frame{.payload = {}, .position = position};
  if (position.offset < kSignatureBytes || try_read(file, file.size(), frame) != Reading::whole) {
    fail(Exit::damaged, "{}: the record at byte {} fails its hash; lockstep inspect says how far the ledger is whole",
         file.path().string(), position.offset);
  }
  return frame;
}

bool has_frame_before(const File& file, FramePosition position) {
  return position.offset > kSignatureBytes && position.offset <= file.size() &&
         read_value<uint64_t>(file, position.offset - kHashBytes) == position.previous_hash;
}

FramePosition write_signature(const File& file) {
  file.write(0, signature(kLedgerFormatVersion));
  return {kSignatureBytes, 0};
}

FramePosition append_frame(const File& file, FramePosition end, FrameKind kind, const Bytes& payload) {
  Header header{narrow<uint32_t>(payload.size()), kind};
  header.check = header_check(header, end);
  const uint64_t hash = hash_bytes(payload, header.check);
  Bytes bytes = pack(header.length, header.kind, header.check);
  const Bytes trailer = pack(hash);
  bytes.insert(bytes.end(), payload.begin(), payload.end());
  bytes.insert(bytes.end(), trailer.begin(), trailer.end());
  file.write(end.offset, bytes);
  return {end.offset + std::ssize(bytes), hash};
}

}  // namespace lockstep
