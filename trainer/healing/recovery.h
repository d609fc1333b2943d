// What a run does about the judge's findings. It is decided here from plain values, and the loop does it.
#pragma once

#include "trainer/config/config.h"
#include "trainer/workload/finding.h"

namespace lockstep {

/// All that the decision depends on, beside the findings.
struct Situation {
  GuardAction action = GuardAction::heal;
  /// What was judged. Probes and validation come after a step has become part of the run.
  enum class Work : uint8_t { attempt, update, after_step } work = Work::attempt;
  int members = 1;
  /// The ranks of the devices that these findings have put in quarantine.
  std::vector<int> quarantined{};
  /// The attempts in a row, this one included, whose sum failed with no culprit.
  int failed_sums = 0;
  /// The step has been done again from a checkpoint already.
  bool is_redo = false;
  /// The faults were found by an audit. A second one would go beyond its budget.
  bool had_audit = false;
};

struct Recovery {
  /// Whether what was judged becomes or stays part of the run.
  bool keeps_step = true;
  /// The run then stops, with this reason unless a finding says it.
  std::optional<std::string> stop{};
  std::vector<int> evict{};
  /// Earlier steps are to be done again on other devices. Otherwise the replicas are only brought to the run's state.
  bool audits = false;

  bool operator==(const Recovery&) const = default;
};

/// Two devices that are wrong at once may have borne each other out before.
inline bool calls_for_retraction(const Findings& findings) { return count_culprits(findings.faults) > 1; }
Recovery plan_recovery(const Findings& findings, const Situation& situation);

}  // namespace lockstep
