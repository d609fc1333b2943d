#include "triage/fleet/links/wilcoxon.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace lockstep::fleet {
namespace {

/// Where a falling function reaches `level`.
double solve(const std::function<double(double)>& falling, double level, double low, double high) {
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (low + high) / 2;
    (falling(middle) > level ? low : high) = middle;
  }
  return (low + high) / 2;
}

/// Equal values count half.
double count_below(const std::vector<double>& sorted, double value) {
  const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), value);
  return static_cast<double>((first - sorted.begin()) + (end - sorted.begin())) / 2;
}

double standardized(double wins, double some, double rest) {
  return (wins - some * rest / 2) / std::sqrt(some * rest * (some + rest + 1) / 12);
}

}  // namespace

RankTest::RankTest(const std::vector<double>& values) : ranks_(values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  for (double& rank : ranks_) rank = count_below(sorted, rank);
}

double RankTest::z(const std::vector<size_t>& some) const {
  const auto count = static_cast<double>(some.size());
  double wins = -count * count / 2;
  for (const size_t index : some) wins += ranks_[index];
  return standardized(wins, count, static_cast<double>(ranks_.size()) - count);
}

Shift estimate_shift(const std::vector<double>& values, const std::vector<size_t>& some, double z) {
  std::vector<double> rest;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::ranges::binary_search(some, i)) rest.push_back(values[i]);
  }
  std::ranges::sort(rest);
  const auto test = [&](double shift) {
    double wins = 0;
    for (const size_t index : some) wins += count_below(rest, values[index] - shift);
    return standardized(wins, static_cast<double>(some.size()), static_cast<double>(rest.size()));
  };
  const auto [least, most] = std::ranges::minmax(values);
  const auto at = [&, reach = most - least](double level) { return solve(test, level, -reach, reach); };
  return {at(0), at(z), at(-z)};
}

}  // namespace lockstep::fleet
