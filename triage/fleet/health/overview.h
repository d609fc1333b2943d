// What a fleet's history and measurements come to, for each device and host.
#pragma once

#include "checkpoint/run/device_history.h"
#include "triage/fleet/health/trends.h"

namespace lockstep::fleet {

struct OverviewRequest {
  double overdue_seconds = 7 * kSecondsADay;
  /// Only these nodes, which are overdue if nothing is known of them. Empty for all.
  std::vector<std::string> nodes;
  bool reads_measurements = false;
  int64_t now = 0;
};

struct KnownDevice {
  Standing standing;
  /// Its host, as Slurm calls it. Empty if that is not known, or if it has been taken out.
  std::string node;
  Measurements measurements{};
  Trend trend{};
  /// Faults, quarantines, suspicions and lifts, in their order.
  std::vector<DeviceEvent> events{};
  bool is_overdue = false;

  bool computes() const { return is_device_word(standing.device.name) || standing.device.has_uuid(); }
  std::vector<std::string> reasons() const;
};

struct Overview {
  /// Worst first.
  std::vector<KnownDevice> devices;
  /// `good`, `bad`, `overdue` and `watch`, with only such names as Slurm takes.
  std::map<std::string, std::set<std::string>> hosts;
  /// Those that would be in a list, and have no such name.
  std::set<std::string> unnamed;
  /// What keeps a host from `good` that is not `bad`.
  std::map<std::string, std::string> partly_scanned;
  int64_t comparisons = 0;
  int64_t now = 0;
};

Overview survey_fleet(const Fleet& fleet, const OverviewRequest& request);

}  // namespace lockstep::fleet
