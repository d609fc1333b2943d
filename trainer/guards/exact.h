// The exact checks of every step. They are functions of the step's record alone, so all ranks reach the same alarms,
// and triage reaches them again from the ledger.
#pragma once

#include "checkpoint/records.h"
#include "trainer/finding.h"

namespace lockstep {

struct Alarm {
  /// `compute` is a microbatch out of range, which proves nothing until it is recomputed. The others are proof.
  Site site = Site::compute;
  /// Left out if the fault is certain and its place is not.
  std::optional<int> rank;
  std::optional<int> microbatch;
  std::string evidence;
  /// The ranks that got the right value.
  std::vector<int> witnesses{};
};

/// Before the update: each rank's memory, each accumulator as it left, the sum as it arrived, and range.
std::vector<Alarm> check_attempt(const StepRecord& record);
/// After it: ranks that began alike and received the same sum must end alike.
std::vector<Alarm> check_update(const StepRecord& record);

/// Whether a rank computed from `state`, the one that the step should have begun with.
bool began_from(const RankRecord& rank, Digest state);
/// The state that the run goes on from, after a step that should have begun with `previous`.
Digest agreed_state(const StepRecord& record, Digest previous);

Finding to_finding(const Alarm& alarm, int64_t step, const std::vector<Seat>& seats);

}  // namespace lockstep
