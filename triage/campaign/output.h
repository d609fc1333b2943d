// A campaign's results as a terminal table, CSV, JSON and a page.
#pragma once

#include "triage/campaign/campaign.h"
#include "triage/campaign/results/table.h"
#include "triage/campaign/workloads/scenario.h"

namespace lockstep::campaign {

/// The heading and the cells of a table, as text.
std::vector<std::vector<std::string>> cells_of(const Table& table);

/// Writes trials.csv, summary.json and report.html.
Result write_output(const Settings& settings, const std::vector<Scenario>& scenarios, const Records& records,
                    const Path& folder);

}  // namespace lockstep::campaign
