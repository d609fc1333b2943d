// Telemetry and the devices' history in Prometheus's text format.
#pragma once

#include "checkpoint/run/device_history.h"
#include "trainer/workload/finding.h"

namespace lockstep::fleet {

/// A value that is not known has no sample. `standings` are those of this host's devices.
std::string prometheus_text(const Value& telemetry, const std::vector<Finding>& problems,
                            const std::vector<Standing>& standings);

}  // namespace lockstep::fleet
