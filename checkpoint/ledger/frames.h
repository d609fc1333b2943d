// The ledger's file: a signature, then frames that are only ever appended. Each frame's hash also covers the frame
// before it, so that one cannot be changed, dropped or moved unnoticed.
#pragma once

#include <functional>
#include <optional>

#include "kernels/support/bytes.h"
#include "kernels/support/file.h"

namespace lockstep {

constexpr int kLedgerFormatVersion = 1;

/// A reader passes over kinds that it does not know.
enum class FrameKind : uint32_t { origin = 1, launch = 2, step = 3, discarded = 4, branch = 5, note = 6, audit = 7 };

/// Where a frame begins, and the hash of the one before.
struct FramePosition {
  int64_t offset = 0;
  uint64_t previous_hash = 0;
  auto fields() { return std::tie(offset, previous_hash); }
};

struct Frame {
  FrameKind kind{};
  Bytes payload;
  FramePosition position;
  FramePosition next{};
};

struct FrameScan {
  /// After the last whole frame.
  FramePosition end;
  /// What an interrupted write left after it.
  int64_t torn_bytes = 0;
  /// Why the scan stopped early, if not for a torn tail.
  std::optional<std::string> damage;
};

/// Calls `visit` for each whole frame. An Error of kind `damaged` that it throws counts as damage to that frame.
FrameScan scan_frames(const File& file, const std::function<void(const Frame&)>& visit,
                      std::optional<FramePosition> from = {});
/// Of one that has been read before, by this process or by the one that wrote the index.
Frame read_frame(const File& file, FramePosition position);
/// Whether the file has the frame that ends at `position`, and so by the chain of hashes began as it did then.
bool has_frame_before(const File& file, FramePosition position);

/// Starts an empty file.
FramePosition write_signature(const File& file);
/// Returns the position after the new frame.
FramePosition append_frame(const File& file, FramePosition end, FrameKind kind, const Bytes& payload);

}  // namespace lockstep
