// What every part of one triage works with.
#pragma once

#include <algorithm>

#include "kernels/support/console.h"
#include "trainer/workload/workload.h"
#include "triage/run/recorded_run.h"

namespace lockstep {

/// Wall-clock time that ranks run out of together.
class Budget {
 public:
  explicit Budget(std::optional<double> seconds) : seconds_(seconds) {}

  /// Every member of `group` calls it.
  bool is_spent(Group& group) const {
    return seconds_ && std::ranges::max(group.gather(watch_.seconds())) >= *seconds_;
  }
  std::optional<double> seconds() const { return seconds_; }

 private:
  std::optional<double> seconds_;
  Stopwatch watch_;
};

/// The state that a wrong step began from.
struct StateBeforeStep {
  int64_t step = 0;
  HostState state;
};

struct Session {
  const RecordedRun& subject;
  Workload& workload;
  const Console& console;
  Budget budget;
  /// The earliest that this rank came upon, kept so that a diagnosis need not replay up to it again.
  std::optional<StateBeforeStep> scene{};
};

}  // namespace lockstep
