// What the guards and triage make of a fault: a short real run on three devices, which are threads, and then a triage
// that knows nothing of the fault.
#pragma once

#include "triage/campaign/workloads/strike.h"

namespace lockstep::campaign {

/// Adds `guard`, `delay` and `triage` to `record`. `seconds_each` is what a microbatch takes.
void try_coverage(const Settings& settings, const Scenario& scenario, const Strike& strike, double seconds_each,
                  Dice& dice, Value& record);

}  // namespace lockstep::campaign
