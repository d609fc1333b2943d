// Names the devices that are getting worse, or that stand out from others like them. docs/fleet-reference.md has
// the method.
#pragma once

#include "checkpoint/run/measurements.h"

namespace lockstep::fleet {

constexpr int64_t kSecondsADay = 86400;

struct Sign {
  enum class Kind : uint8_t { worsening, outlier, count };
  Kind kind = Kind::worsening;
  /// A metric's name, or `incidents`.
  std::string metric;
  /// 1 is the least that counts, after the correction for the number of comparisons.
  double strength = 0;
  std::string evidence{};
};

struct Trend {
  /// Those of strength 1 or more, strongest first.
  std::vector<Sign> signs;
  /// Of the strongest, however weak.
  double strength = 0;
  /// Whether it had enough recent readings for any comparison.
  bool was_compared = false;
};

struct Trends {
  /// In the order of the devices.
  std::vector<Trend> devices;
  int64_t comparisons = 0;
};

struct DayValue {
  int64_t day = 0;
  double value = 0;
};

/// One value for each day that has a reading up to `now`: a counter's increase per day, or else the day's highest.
std::vector<DayValue> daily_values(const Measurements& device, Metric metric, int64_t now);

/// It looks at nothing later than `now`. `incidents` has the times at which guards caught each device.
Trends find_trends(const std::vector<Measurements>& devices, const std::vector<std::vector<int64_t>>& incidents,
                   int64_t now);

}  // namespace lockstep::fleet
