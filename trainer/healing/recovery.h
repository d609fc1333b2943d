// What a run does about the faults that have just been proved. It is decided here from plain values, and the loop does
// it.
#pragma once

#include "trainer/workload/finding.h"

namespace lockstep {

/// All that the decision depends on, beside the findings.
struct Situation {
  int members = 1;
  /// The ranks of the devices that these findings have put in quarantine.
  std::vector<int> quarantined{};
  /// Updates are checked only on some steps, as those of shards are.
  bool samples_updates = false;
  /// The faults were found by an audit. A second one would go beyond its budget.
  bool had_audit = false;
};

struct Recovery {
  /// No sound device is left, and nothing else is done.
  bool stops = false;
  std::vector<int> evict{};
  /// Earlier steps are to be done again on other devices. Otherwise the replicas are only brought to the run's state.
  bool audits = false;

  bool operator==(const Recovery&) const = default;
};

/// Whether any fault lies where only a sample is checked, so that others may have passed.
bool calls_for_audit(const std::vector<Finding>& findings, bool samples_updates);
Recovery plan_recovery(const std::vector<Finding>& findings, const Situation& situation);

}  // namespace lockstep
