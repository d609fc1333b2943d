// A campaign's results as one page, with heat maps.
#pragma once

#include "triage/campaign/results/table.h"

namespace lockstep::campaign {

std::string campaign_page(const std::string& source, const std::vector<Table>& tables, const Records& trials);

}  // namespace lockstep::campaign
