// One state in an HDF5 file, or in parts behind one, with all that is needed to go on from it. docs/formats.md has the
// layout.
#pragma once

#include <optional>
#include <string>

#include "checkpoint/state/state.h"
#include "kernels/support/file.h"

namespace lockstep {

constexpr int kCheckpointFormatVersion = 1;

struct StoredTensor {
  std::string name;
  std::vector<int64_t> shape;
  /// In the flat parameter space.
  int64_t offset = 0;

  int64_t size() const;
};

struct CheckpointHeader {
  int64_t numerics_version = 0;
  int64_t step = 0;
  Digest state = 0;
  Digest chain = 0;
  std::string replay_class;
  /// The device whose copy of the state this is.
  std::string replica;
  bool drill = false;
  /// JSON, as in the ledger's launch and origin records.
  std::string setup;
  std::string recipe;
  std::string lineage;
  /// In the order of their offsets.
  std::vector<StoredTensor> tensors;
};

/// The files that hold a checkpoint's tensors in its place.
struct Parts {
  /// For each, the number of the first tensor after it.
  std::vector<int64_t> ends;
  /// The sum of what `write_part` returned for them.
  Digest values = 0;
};

struct Checkpoint {
  CheckpointHeader header;
  HostState state;
  /// Only for writing: the values of `state` are then not used.
  std::optional<Parts> parts{};
};

/// The file appears whole or not at all. Fails as `hardware` if the state does not have the header's digest.
void write_checkpoint(const Path& path, const Checkpoint& checkpoint);

/// The folder beside a checkpoint in which its parts lie. The digest keeps those of different states apart.
std::string parts_folder_name(const Path& checkpoint, Digest state);
/// `some` has the state's digest, and the tensors and values of this part alone. Returns the digest of those.
Digest write_part(const Path& folder, int64_t number, const Checkpoint& some, int64_t parameters);

/// Both check the seal and every digest, and fail as `damaged`, naming the file.
Checkpoint read_checkpoint(const Path& path);
CheckpointHeader verify_checkpoint(const Path& path);

}  // namespace lockstep
