// The update when each rank holds one shard of the optimizer's state. No replica is there to compare with, so a checked
// update has a second rank do each shard's too, and a third settle a difference before it reaches the weights.
#pragma once

#include "kernels/collectives/group.h"
#include "trainer/step/state_io.h"

namespace lockstep {

struct ShardedUpdate {
  /// Of each member's shard, as it now stands.
  std::vector<Replica> shards;
  /// What this rank's own results, for its shard and those that it checked, would add to the digests.
  Replica dissent{};
  /// Three results differed.
  bool is_unsettled = false;
};

/// Every member calls it, with its shard of the sum in the accumulator. It leaves the working weights ungathered.
ShardedUpdate update_shards_twice(Backend& backend, const StepOps& ops, Group& group, int64_t step);

}  // namespace lockstep
