// Which ops and parameters of inference to duplicate within a budget, and what that covers on trials it has not seen.
#pragma once

#include "triage/campaign/results/table.h"
#include "triage/campaign/workloads/scenario.h"

namespace lockstep::campaign {

/// The proposal for guard.protect, and the coverage that each further op would buy.
std::vector<Table> duplication_tables(double budget, const std::vector<Scenario>& scenarios, const Records& records);

}  // namespace lockstep::campaign
