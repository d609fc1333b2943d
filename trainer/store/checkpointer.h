// Which states of a run are stored and kept, and how long training may wait for that.
#pragma once

#include "checkpoint/state/schedule.h"
#include "trainer/store/position.h"
#include "trainer/store/saver.h"

namespace lockstep {

/// Every member of the team makes the same calls.
class Checkpointer {
 public:
  Checkpointer(const RunPlan& plan, Team& team, Stepper& stepper, const RunPosition& position);

  CheckpointSchedule& schedule() { return schedule_; }
  /// Keeps the checkpoint of `step`, if there is or will be one.
  void pin(int64_t step) { pinned_.insert(step); }
  int64_t postponed() const { return postponed_; }
  void earn(double trained_seconds) { stall_.earn(trained_seconds); }

  /// Stores the present state, from the replicas that hold it.
  void store();
  /// Call once a step. One that would stall the run for too long is put off until storage has caught up. The launch's
  /// last step is left to `store`.
  void store_if_due();
  /// Must come before the writer looks at or moves checkpoints, and before the team changes.
  void settle() { saver_.settle(); }
  /// After the run has gone back.
  void forget_stored() { stored_ = -1; }

 private:
  /// Ends the job if the write has outlasted the time-out.
  bool is_writing_after(double patience_seconds);

  const RunPlan& plan_;
  Team& team_;
  Stepper& stepper_;
  const RunPosition& position_;
  CheckpointSchedule schedule_;
  StallBudget stall_;
  Saver saver_;
  std::set<int64_t> pinned_;
  int64_t stored_ = -1;
  Stopwatch since_stored_;
  bool is_put_off_ = false;
  int64_t postponed_ = 0;
};

}  // namespace lockstep
