// The tables of a campaign's results.
#pragma once

#include "triage/campaign/settings.h"
#include "triage/campaign/table.h"

namespace lockstep::campaign {

/// Those that have rows.
std::vector<Table> summarize(const Settings& settings, const Records& records);

}  // namespace lockstep::campaign
