// The update when each rank holds one shard of the optimizer's state. No replica is there to compare with, so a checked
// update has a second rank do each shard's too, and all ranks settle a difference before it reaches the weights.
#pragma once

#include "kernels/collectives/group.h"
#include "trainer/step/state_io.h"

namespace lockstep {

struct ShardedUpdate {
  /// Of each member's shard, as it now stands.
  std::vector<Replica> shards;
  /// What this rank's own results, for its shard and those that it checked, would add to the digests.
  Replica dissent{};
  /// No result had a majority.
  bool is_unsettled = false;
};

/// Every member calls it, with the whole sum in the accumulator and `held` the digest that its shard should have. It
/// leaves the working weights ungathered.
ShardedUpdate update_and_check_shards(Backend& backend, const StepOps& ops, Group& group, int64_t step, bool by_all,
                                      Digest held);

}  // namespace lockstep
