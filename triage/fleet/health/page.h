// The fleet as one page: all hosts at a glance, and the timeline of each suspect.
#pragma once

#include "triage/fleet/health/scan_plan.h"

namespace lockstep::fleet {

std::string fleet_page(const Overview& overview, const std::vector<PlannedScan>& plan);

}  // namespace lockstep::fleet
