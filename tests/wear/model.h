// A simulated year of a fleet, some of whose devices wear out. The detector sees only the measurements.
#pragma once

#include "checkpoint/run/measurements.h"

namespace lockstep::wear {

constexpr int64_t kDays = 365;

struct Year {
  std::vector<Measurements> devices;
  /// The day on which each first corrupts a run, and is pulled. 0 for a sound one.
  std::vector<int64_t> corrupts_on;
};

/// `signs` scales every warning sign. Day 0 begins at `start`.
Year simulate_year(int64_t devices, double signs, uint64_t seed, int64_t start);

}  // namespace lockstep::wear
