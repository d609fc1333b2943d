// Every device does the same steps of the user's own recipe, and they vote on the bits.
#pragma once

#include "triage/fleet/scan/tester.h"

namespace lockstep::fleet {

/// Every member calls it, and gets each member's result.
std::vector<TestResult> vote_on_recipe(Config config, double seconds, Pacer& pacer, Group& group, Backend& backend);

}  // namespace lockstep::fleet
