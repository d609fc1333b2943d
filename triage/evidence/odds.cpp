#include "triage/evidence/odds.h"

#include <algorithm>
#include <cmath>

namespace lockstep {
namespace {

/// The chance of at most `most` failures in `tries`.
double chance_of_at_most(int64_t most, int64_t tries, double rate) {
  const auto n = static_cast<double>(tries);
  // Terms further than this below the mean, or below `most`, add nothing.
  const double reach = 12 * std::sqrt(n * rate * (1 - rate)) + 12;
  const auto first = static_cast<int64_t>(std::max(0.0, std::min(n * rate, static_cast<double>(most)) - reach));
  const int64_t last = std::min(most, static_cast<int64_t>(n * rate + reach));
  double sum = 0;
  for (int64_t failures = first; failures <= last; ++failures) {
    const auto k = static_cast<double>(failures);
    sum += std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) + k * std::log(rate) +
                    (n - k) * std::log1p(-rate));
  }
  return sum;
}

double rate_at_which(int64_t most, int64_t tries, double chance) {
  double low = 0;
  double high = 1;
  for (int halving = 0; halving < 48; ++halving) {
    const double middle = (low + high) / 2;
    (chance_of_at_most(most, tries, middle) > chance ? low : high) = middle;
  }
  return (low + high) / 2;
}

}  // namespace

int64_t tries_needed(double rate, double confidence) {
  return rate >= 1 ? 1 : static_cast<int64_t>(std::min(1e18, std::ceil(std::log1p(-confidence) / std::log1p(-rate))));
}

double rate_ruled_out(int64_t tries, double confidence) {
  return tries == 0 ? 1 : -std::expm1(std::log1p(-confidence) / static_cast<double>(tries));
}

Rate rate_of(int64_t wrong, int64_t tried, double confidence) {
  const double tail = (1 - confidence) / 2;
  return {wrong, tried, wrong == 0 ? 0 : rate_at_which(wrong - 1, tried, 1 - tail),
          wrong >= tried ? 1 : rate_at_which(wrong, tried, tail)};
}

}  // namespace lockstep
