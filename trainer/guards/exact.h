// The exact checks of every step. They are functions of the step's record alone, so all ranks reach the same alarms,
// and triage reaches them again from the ledger.
#pragma once

#include "checkpoint/ledger/records.h"
#include "trainer/guards/alarm.h"

namespace lockstep {

/// Before the update: each rank's memory, each accumulator as it left, and the sum as it arrived.
std::vector<Alarm> check_attempt(const StepRecord& record);
/// After it: ranks that began alike and received the same sum must end alike.
std::vector<Alarm> check_update(const StepRecord& record);

/// Whether a rank computed from `state`, the one that the step should have begun with.
bool began_from(const RankRecord& rank, Digest state);
/// The state that the run goes on from, after a step that should have begun with `previous`.
Digest agreed_state(const StepRecord& record, const Update& update, Digest previous);

/// The alarms of both checks, which are proof as they stand. `seats` are those of the record's launch.
std::vector<Finding> proven_faults(const StepRecord& record, const std::vector<Seat>& seats);

/// Of a PyTorch job: that its sums were added alike twice, and that all which its ranks exchanged arrived unchanged.
std::vector<Alarm> check_job_sums(const StepRecord& record);
/// Those, and that its replicas agree. Its script may make them differ, so these convict nobody.
std::vector<Alarm> check_job_step(const StepRecord& record);

}  // namespace lockstep
