// What NVML and sysfs say of this host's GPUs and links. What they cannot tell is null, and never taken for healthy.
#pragma once

#include "checkpoint/run/measurements.h"
#include "trainer/workload/finding.h"

namespace lockstep::fleet {

/// A map with `host`, `cores`, `gpus` (null if neither NVML nor sysfs can say) and `infiniband`. docs/fleet.md has the
/// fields.
Value read_telemetry(const Path& sysfs);

/// Degraded links, and memory that has failed.
std::vector<Finding> problems_in(const Value& telemetry);
/// The GPUs that are there and could not be read, which is no fault.
std::vector<std::string> unread_in(const Value& telemetry);
/// What is kept of it, to tell wear by.
std::vector<Measurements> measurements_in(const Value& telemetry);
Seat seat_of_gpu(const Value& telemetry, const Value& gpu);

}  // namespace lockstep::fleet
