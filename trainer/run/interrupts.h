// What asks a run to checkpoint or to stop from outside: signals, and the time limit.
#pragma once

#include "kernels/collectives/group.h"

namespace lockstep {

struct Interrupt {
  bool wants_checkpoint = false;
  /// Empty if the run may go on.
  std::string reason_to_stop;
};

/// Every member calls it between steps, and all learn what any was asked. `seconds_left` is until the time limit, and
/// `step_seconds` what a step takes.
Interrupt gather_interrupts(Group& group, std::optional<double> seconds_left, double step_seconds);

}  // namespace lockstep
