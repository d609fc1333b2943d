// Where a run stands. Only the loop changes it, and every member of the team has the same.
#pragma once

#include "checkpoint/ledger/records.h"
#include "kernels/collectives/group.h"
#include "kernels/support/text.h"
#include "trainer/workload/finding.h"

namespace lockstep {

struct TrainResult {
  Exit exit = Exit::done;
  /// Why the run stopped, if no finding says it.
  std::string reason;
  /// The step at which it stopped.
  int64_t stopped_at = 0;

  int64_t step = 0;
  Digest state = 0;
  std::optional<double> train_loss;
  std::optional<double> validation_loss;
  /// Whether two devices agree on all of it.
  bool is_validation_verified = false;
  std::optional<double> tokens_per_second;
  /// Of the whole run.
  int64_t skipped_steps = 0;
  /// The steps at which an approximate guard raised an alarm that a recomputation dismissed.
  int64_t statistical_alarms = 0;
  int64_t postponed_checkpoints = 0;
  int64_t probes = 0;
  double probe_seconds = 0;
  /// Of this launch, earliest first.
  std::vector<Finding> findings;
  /// Of earlier launches, as the ledger keeps them.
  std::vector<Note> earlier_incidents;
  /// In this launch.
  std::vector<Device> quarantined;
  std::vector<StepRange> unaudited;
  /// The last state that two devices are known to agree on.
  int64_t verified = 0;
  std::vector<StepRange> taken_on_trust;
};

struct RunPosition {
  TrainResult result;
  Digest chain = 0;
  int64_t first_step = 0;
  /// Those that were out of range at the least loss scale, up to the present step.
  int64_t skips_in_a_row = 0;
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
