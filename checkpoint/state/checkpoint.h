// One state in an HDF5 file, or in parts behind one, with all that is needed to go on from it. docs/formats.md has the
// layout.
#pragma once

#include <optional>
#include <string>

#include "checkpoint/state/stored_state.h"

namespace lockstep {

constexpr int kCheckpointFormatVersion = 2;

/// A parameter, or a range of the flat parameter space under a name of its own.
struct StoredTensor {
  std::string name;
  std::vector<int64_t> shape;
  /// In the flat parameter space.
  int64_t offset = 0;

  static StoredTensor of_range(Span span);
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
  /// For writing: the parameters, in the order of their offsets.
  std::vector<StoredTensor> tensors;
};

/// The files that hold a checkpoint's values in its place.
struct Parts {
  int64_t count = 0;
  /// All that `write_part` returned for them.
  std::vector<Extent> extents{};
  /// They hold whole parameters, and not ranges.
  bool have_tensors = true;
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
/// `some` has the state's digest, and the tensors of this part alone, with their values one after another.
std::vector<Extent> write_part(const Path& folder, int64_t number, const Checkpoint& some, int64_t parameters);

struct OpenCheckpoint {
  CheckpointHeader header;
  StoredState state;
};

// All these fail as `damaged`, naming the file.

/// Checks the root file. Whoever reads the values must see that they have the state's digest.
OpenCheckpoint open_checkpoint(const Path& path);
/// Checks every seal and digest besides, in little memory.
OpenCheckpoint verify_checkpoint(const Path& path);
Checkpoint read_checkpoint(const Path& path);
/// Of a checkpoint or of a job's snapshot, after one of the first two.
CheckpointHeader read_header(const Path& path, bool verifies);

}  // namespace lockstep
