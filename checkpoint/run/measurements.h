// Dated measurements of devices, from which wear is told: a table for each host, beside the device history.
#pragma once

#include <array>
#include <cmath>

#include "kernels/devices/device.h"
#include "kernels/support/file.h"

namespace lockstep {

/// `corrected_errors`, `link_errors` and `remapped_rows` are the device's own counters, which a restart may set back.
/// `logged_errors` are the corrected errors of one day in a kernel log. The last three are taken only under load.
enum class Metric : uint8_t {
  scan_hours,
  scan_mismatches,
  corrected_errors,
  logged_errors,
  link_errors,
  remapped_rows,
  celsius,
  clock_mhz,
  link_gt_per_s
};
constexpr std::array<std::string_view, 9> kMetricNames = {"scan_hours",    "scan_mismatches", "corrected_errors",
                                                          "logged_errors", "link_errors",     "remapped_rows",
                                                          "celsius",       "clock_mhz",       "link_gt_per_s"};

struct Observation {
  int64_t unix_time = 0;
  /// NaN where nothing was measured.
  std::array<double, kMetricNames.size()> values = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};

  double& operator[](Metric metric) { return values[static_cast<size_t>(metric)]; }
  double operator[](Metric metric) const { return values[static_cast<size_t>(metric)]; }
};

/// One device's readings, oldest first, with what it was at the last.
struct Measurements {
  Device device;
  std::string model{};
  std::string firmware{};
  std::vector<Observation> readings{};
};

/// Adds to the tables in `fleet`. It leaves out a reading of telemetry alone if the last is recent and no counter
/// moved.
void append_measurements(const Path& fleet, const std::vector<Measurements>& some);
/// A GPU that has moved between hosts is still one.
std::vector<Measurements> read_measurements(const Path& fleet);

}  // namespace lockstep
