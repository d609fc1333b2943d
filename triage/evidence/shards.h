// Which shards of a recorded update differ from a replay's.
#pragma once

#include "checkpoint/ledger/records.h"

namespace lockstep {

struct ShardComparison {
  /// Indices into the record's ranks.
  std::vector<size_t> differing;
  /// Whether their owners can be blamed. They cannot if they were given another gradient norm, or if most differ.
  bool names_owners = false;
};

/// `right` has the digests of the recorded shards' spans after `replayed`.
ShardComparison compare_shards(const StepRecord& recorded, const StepRecord& replayed,
                               const std::vector<Replica>& right);

}  // namespace lockstep
