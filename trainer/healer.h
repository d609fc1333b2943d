// Acting on the referee's rulings: counting faults, evicting devices, mending replicas, audits and rollbacks.
#pragma once

#include "trainer/checkpointer.h"
#include "trainer/incidents.h"
#include "trainer/roster.h"

namespace lockstep {

/// Every member of the team makes the same calls.
class Healer {
 public:
  /// `go_back` takes the run to the newest checkpoint that is not after a step.
  Healer(const RunPlan& plan, Team& team, Stepper& stepper, Course& course, Checkpointer& checkpointer,
         std::function<void(int64_t step)> go_back);

  /// Learns what earlier launches found. `resume_audit` then starts one that they still owe.
  void recall();
  void resume_audit();
  /// Completes the result, and tells of what is left open.
  void finish();

  /// For a step that the ledger does not hold.
  Assignment assign(int64_t step) const { return roster_.assign(step, shadow_share(step)); }
  double shadow_share(int64_t step) const;
  /// A suspect that is alone can find its own lapses, and cannot clear itself.
  bool can_audit() const { return team_.group().size() > 1 || !incidents_.has_suspect(); }
  /// Of this launch.
  int64_t fault_count() const { return std::ssize(incidents_.findings()); }

  /// Records a ruling, and stops the run if it says so.
  void take_note(int64_t step, const Ruling& ruling);
  /// Keeps an attempt as evidence, and does what the ruling asks.
  void set_aside(const StepRecord& record, const Ruling& ruling);
  /// Evicts repeat offenders, gives every replica the run's state, and starts the audit that a compute fault calls for.
  void repair(const Ruling& ruling);
  void roll_back(int64_t step);

 private:
  bool calls_for_audit(const Ruling& ruling) const;
  bool start_audit();
  void evict(const std::vector<int>& ranks);
  void weigh_eviction(int64_t rounds_before);

  const RunPlan& plan_;
  const Config& config_;
  Team& team_;
  Stepper& stepper_;
  Course& course_;
  Checkpointer& checkpointer_;
  std::function<void(int64_t)> go_back_;
  Roster roster_;
  Incidents incidents_;

  /// The last step that gets the coverage of a watched device.
  int64_t watch_until_ = 0;
  /// A step that was miscomputed is shadowed whole from then on.
  int64_t spoiled_step_ = 0;
  bool owes_audit_ = false;
  /// A rollback has ended an audit. The fault that it found starts no second one, which would go beyond the budget.
  bool just_audited_ = false;
};

}  // namespace lockstep
