#include "trainer/healing/recovery.h"

#include <algorithm>

#include "kernels/support/text.h"

namespace lockstep {

Recovery plan_recovery(const Findings& findings, const Situation& situation) {
  constexpr int kMostFailedSums = 3;
  if (situation.action == GuardAction::record || (findings.is_quiet() && !findings.needs_redo)) return {};
  // Where the other replicas outvote a wrong one, their step is good.
  const bool is_outvoted =
      situation.work == Situation::Work::update && findings.truth && findings.doubts.empty() && !findings.needs_redo;
  Recovery recovery{.keeps_step = is_outvoted || situation.work == Situation::Work::after_step};
  if (situation.action == GuardAction::stop || !findings.doubts.empty()) {
    recovery.stop = join(findings.doubts, "; ");
  } else if (situation.failed_sums >= kMostFailedSums) {
    recovery.stop =
        fmt::format("the sum failed {} times in a row with no one device to blame; triage --live looks for the link",
                    situation.failed_sums);
  } else if (findings.needs_redo && situation.is_redo) {
    recovery.stop = "the updates differed again when the step was redone; triage on another machine breaks the tie";
  } else if (std::ssize(situation.quarantined) == situation.members) {
    recovery.stop = "every device of this launch is quarantined; go on on other hardware";
  } else {
    recovery.evict = situation.quarantined;
    // A device that is caught in one place may have passed unseen in another.
    recovery.audits = count_culprits(findings.faults) > 0 && (!situation.had_audit || calls_for_retraction(findings));
  }
  return recovery;
}

}  // namespace lockstep
