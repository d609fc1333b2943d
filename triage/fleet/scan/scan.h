// Tests every rank's device before a job, or beside one.
#pragma once

#include "kernels/collectives/group.h"
#include "trainer/config/config.h"
#include "triage/fleet/assessment.h"
#include "triage/fleet/scan/expectation.h"

namespace lockstep::fleet {

struct ScanRequest {
  double seconds = 5;
  uint64_t seed = 0;
  bool is_background = false;
  /// 0 for the default of this kind of device.
  int64_t memory_bytes = 0;
  std::vector<Path> reproducers;
  /// With it, half of the time goes to voting on this recipe.
  std::optional<Config> recipe;
  std::optional<Expectation> expectation;
  Path sysfs = "/sys";
  /// Those of this host that the scan was meant for, if it was not told which to take.
  int64_t gpus_on_offer = 0;
};

struct DeviceResult;
/// A rank with one core has made its own answers, so the other ranks vouch for them.
void check_answers(std::vector<DeviceResult>& devices);

/// Every member calls it and gets the result. A CPU back end must have one thread, which visits each core in turn.
Assessment scan(const ScanRequest& request, Group& group, Backend& backend);

}  // namespace lockstep::fleet
