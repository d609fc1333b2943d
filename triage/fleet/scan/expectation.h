// What a node should have, from the file that --expect names. A key that is 0 is not checked.
#pragma once

#include "triage/fleet/telemetry/telemetry.h"

namespace lockstep::fleet {

struct Expectation {
  int64_t cores = 0, gpus = 0, nvlinks = 0, pcie_width = 0, infiniband_ports = 0;
  double nvlink_gb_per_s = 0, pcie_gt_per_s = 0, infiniband_gbit_per_s = 0, copy_gb_per_s = 0;
};

Expectation read_expectation(const Path& path);

struct Shortfalls {
  std::vector<Finding> findings;
  /// What was expected and cannot be told.
  std::vector<std::string> unknown;
};

/// Of all but `copy_gb_per_s`, which only a scan measures.
Shortfalls compare(const Expectation& expected, const Value& telemetry);

}  // namespace lockstep::fleet
