// The tables of a campaign's results.
#pragma once

#include "triage/campaign/results/table.h"
#include "triage/campaign/workloads/settings.h"

namespace lockstep::campaign {

/// Those that have rows.
std::vector<Table> summarize(const Settings& settings, const Records& records);

}  // namespace lockstep::campaign
