// Which products to checksum within a budget, and how that choice does on trials that it has not seen.
#pragma once

#include <map>

#include "triage/campaign/results/table.h"

namespace lockstep::campaign {

struct Proposal {
  /// For guard.abft.ops and guard.abft.rate.
  std::vector<std::string> ops;
  double rate = 1;
  /// As a share of a microbatch's time.
  double cost = 0;
};

/// `harm` is, for each glob of products, the share of all faults that its checksum would catch and that do harm.
Proposal propose(const std::map<std::string, double>& harm, const std::map<std::string, double>& costs, double budget);

std::vector<Table> protection_tables(double budget, const Records& records);

}  // namespace lockstep::campaign
