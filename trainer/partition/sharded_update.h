// The checked update of a state that is held in shards. No replica need be there to compare with, so a second rank does
// each shard's update too, and all ranks settle a difference before it reaches the weights.
#pragma once

#include "trainer/partition/state_io.h"

namespace lockstep {

struct ShardedUpdate {
  /// Of this rank's shard, as it now stands.
  Replica shard;
  /// What this rank's own results, for its shard and those that it checked, would add to the digests.
  Replica dissent{};
  /// No result had a majority, or the ranks did not begin from the same.
  bool is_unsettled = false;
};

/// Every member calls it. Their `inputs` add up to the digests that their shards of the state and of the sum should
/// have. It leaves the working weights ungathered.
ShardedUpdate update_and_check_shards(Backend& backend, const StepOps& ops, Group& group, int64_t step, bool by_all,
                                      Digest inputs);

}  // namespace lockstep
