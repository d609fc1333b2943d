// How the commands that assess hardware end.
#pragma once

#include "tools/lockstep/job.h"
#include "triage/fleet/assessment.h"

namespace lockstep {

/// Every rank calls it. One adds to the history that LOCKSTEP_FLEET names, if it does, and prints.
Exit conclude(const Job& job, fleet::Assessment assessment);

/// With LOCKSTEP_FLEET: adds `touched` to `json`, for each device that wrong bits convict, and returns the same as
/// text.
std::string what_else_they_touched(const std::vector<Finding>& findings, Value& json, const Console& console);

/// Every rank calls it. Adds `telemetry` to each of `findings`, as JSON, that names a GPU of this launch. Only one rank
/// need have them.
void attach_telemetry(const Job& job, Value& findings);

}  // namespace lockstep
