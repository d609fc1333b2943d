// Wilcoxon's rank-sum test, which heavy tails do not upset, and the shift that goes with it.
#pragma once

#include <vector>

#include "triage/evidence/odds.h"

namespace lockstep::fleet {

class RankTest {
 public:
  explicit RankTest(const std::vector<double>& values);
  /// How much larger the values at `some` are than the rest, in standard deviations.
  double z(const std::vector<size_t>& some) const;

 private:
  std::vector<double> ranks_;
};

struct Shift {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

/// Hodges and Lehmann's: what must be taken from the values at `some` (ascending) to bring the test to 0, and to ±z.
Shift estimate_shift(const std::vector<double>& values, const std::vector<size_t>& some, double z);

}  // namespace lockstep::fleet
