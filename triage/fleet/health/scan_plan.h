// Which devices to scan next, for a budget of hours.
#pragma once

#include "triage/fleet/health/overview.h"

namespace lockstep::fleet {

struct PlannedScan {
  const KnownDevice* device;
  double seconds;
  std::string why;

  /// To be run on the device's host.
  std::string command() const;
};

/// The budget is in seconds of one device. Most worth first.
std::vector<PlannedScan> plan_scans(const Overview& overview, double budget_seconds);

}  // namespace lockstep::fleet
