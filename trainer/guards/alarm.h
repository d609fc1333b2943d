// What a guard raises. All ranks judge the same gathered records, so all reach the same alarms.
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
