// The training loop: attempt, judge, commit, judge, record. It alone moves the run, forward or back.
#pragma once

#include "trainer/store/position.h"
#include "trainer/store/team.h"

namespace lockstep {

/// As `train`, once the team and its steppers are ready.
std::optional<TrainResult> run_loop(RunPlan& plan, Team& team, Stepper& stepper);

}  // namespace lockstep
