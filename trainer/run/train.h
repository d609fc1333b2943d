// Trains a planned run on devices that have room for it and pass their tests.
#pragma once

#include "trainer/launch/plan.h"
#include "trainer/store/position.h"

namespace lockstep {

/// Every member of `group` calls it. The one that writes at the end gets the result, and the others nothing; one that
/// is evicted returns at once. `version` is stored with the launch.
std::optional<TrainResult> train(RunPlan& plan, std::unique_ptr<Group> group, Backend& backend,
                                 const std::string& version);

}  // namespace lockstep
