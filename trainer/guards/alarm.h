// What a guard raises. It is a function of what the ranks have gathered, so whoever has that reaches the same.
#pragma once

#include "trainer/workload/finding.h"

namespace lockstep {

struct Alarm {
  Guard guard = Guard::memory;
  /// Left out if the fault is certain and its place is not.
  std::optional<int> rank;
  std::optional<int> microbatch;
  std::string evidence;
  /// The ranks that got the right value.
  std::vector<int> witnesses{};
  std::string op{};
  /// If no rank is to blame, but the fault lies with one of these or between them.
  std::vector<int> ends{};

  Site site() const;
  auto fields() { return std::tie(guard, rank, microbatch, evidence, witnesses, op, ends); }
};

/// `seats` are in the order of their ranks.
const Seat& seat_of(const std::vector<Seat>& seats, int rank);
Finding to_finding(const Alarm& alarm, int64_t step, const std::vector<Seat>& seats);

}  // namespace lockstep
