// Where a run stands. The loop, its healer and its checkpointer share one, and every member of the team has the same.
#pragma once

#include "trainer/loop.h"

namespace lockstep {

struct Course {
  TrainResult result;
  Digest chain = 0;
  /// The ranks whose replica is the run's present state.
  std::vector<int> holders;
  /// The last steps that the ledger holds beyond the state, and that the audit under way covers.
  int64_t recorded_until = 0;
  int64_t audit_until = 0;

  bool goes_on() const { return result.exit == Exit::done; }
  bool is_auditing(int64_t step) const { return step <= audit_until; }
  int64_t furthest_step() const { return std::max(recorded_until, result.step); }

  void set_all_holders(const Group& group) {
    holders.clear();
    for (const Seat& seat : group.seats()) holders.push_back(seat.rank);
  }

  /// The first reason stands.
  void stop(Exit exit, int64_t step, std::string reason) {
    if (!goes_on()) return;
    result.exit = exit;
    result.stopped_at = step;
    result.reason = std::move(reason);
  }
};

}  // namespace lockstep
