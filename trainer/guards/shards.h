// The exact checks that a step has in place of the usual ones when its weights are sharded.
#pragma once

#include "trainer/guards/alarm.h"

namespace lockstep {

/// The pieces on their way, each shard of the sum, and the terms of the norm. `alarms` has those about the ranks'
/// memory and what they sent.
void check_sharded_sum(const StepRecord& record, std::vector<Alarm>& alarms);
/// Ranks that held the same shard and the same part of the sum must have the same new shard.
std::optional<Alarm> check_shard_holders(const StepRecord& record);

/// For each rank, what the shards of its group add up to.
std::vector<Replica> group_totals(const StepRecord& record);

}  // namespace lockstep
