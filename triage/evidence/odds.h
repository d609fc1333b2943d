// The arithmetic of faults that come and go: how often to try, and what a count of failures shows.
#pragma once

#include <cstdint>
#include <tuple>

namespace lockstep {

/// The value that a standard normal variable passes with this chance.
double z_above(double chance);
/// The same for Student's t.
double t_above(double chance, double degrees);
/// That a Poisson count with this mean is at least `count`.
double chance_of_count(double count, double mean);
/// The tries after which a fault of this rate has shown itself, with that confidence.
int64_t tries_needed(double rate, double confidence);
/// The least rate that this many tries with no failure rule out.
double rate_ruled_out(int64_t tries, double confidence);

struct Rate {
  int64_t wrong = 0;
  int64_t tried = 0;
  /// The Clopper-Pearson interval.
  double low = 0;
  double high = 1;

  double value() const { return tried > 0 ? static_cast<double>(wrong) / static_cast<double>(tried) : 0; }
  auto fields() { return std::tie(wrong, tried, low, high); }
};

Rate rate_of(int64_t wrong, int64_t tried, double confidence);

}  // namespace lockstep
