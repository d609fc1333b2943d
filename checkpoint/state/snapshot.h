// The checkpoint of a PyTorch job: a small root that lists the files which its ranks wrote, with their hashes.
#pragma once

#include "checkpoint/state/checkpoint.h"

namespace lockstep {

constexpr int kSnapshotFormatVersion = 1;

struct SnapshotPart {
  std::string name;
  int64_t bytes = 0;
  Digest hash = 0;
};

bool is_snapshot(const Path& checkpoint);
/// The folder of its files.
Path snapshot_parts(const Path& root, Digest state);
/// Syncs a file that a rank has written.
SnapshotPart finish_part(const Path& path);
/// Of `header`, it keeps the step, the state and the chain. Fails unless this process sees every part.
void write_snapshot(const Path& root, const CheckpointHeader& header, const std::vector<SnapshotPart>& parts);
/// Fails as `damaged`, naming the file.
CheckpointHeader open_snapshot(const Path& root, bool verifies_parts);

}  // namespace lockstep
