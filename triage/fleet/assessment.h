// What a scan, a test of links, the logs or telemetry came to.
#pragma once

#include "checkpoint/run/device_history.h"
#include "checkpoint/run/measurements.h"
#include "triage/report/report.h"

namespace lockstep::fleet {

struct Assessment {
  std::vector<Finding> findings;
  /// What could not be run or told. With any, and no finding, the verdict is inconclusive.
  std::vector<std::string> reasons;
  /// For a headline with no finding, and lines below any.
  std::string summary;
  std::string details;
  /// More fields of the JSON, and of each finding's.
  Value facts = Value::map();
  std::vector<Value> finding_facts;
  /// For the devices' history.
  std::vector<DeviceEvent> events;
  std::vector<Measurements> measurements;
  bool drill = false;

  Verdict verdict() const;
  /// Adds a suspicion from `source` for each finding that names a device.
  void suspect_all(const std::string& source);
};

Value to_value(const Assessment& assessment);
std::string describe(const Assessment& assessment);

}  // namespace lockstep::fleet
