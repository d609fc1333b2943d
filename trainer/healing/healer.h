// What follows from the referee's rulings: counting faults, evicting devices, and the ledger's side of audits and
// rollbacks. It never loads a state; the loop does.
#pragma once

#include "trainer/healing/incidents.h"
#include "trainer/healing/recovery.h"
#include "trainer/healing/referee.h"
#include "trainer/healing/roster.h"
#include "trainer/store/checkpointer.h"

namespace lockstep {

/// Every member of the team makes the same calls.
class Healer {
 public:
  Healer(const RunPlan& plan, Team& team, RunPosition& position, Checkpointer& checkpointer);

  /// Learns what earlier launches found.
  void recall();
  bool owes_audit() const { return owes_audit_; }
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
  /// Keeps an attempt as evidence, and takes note of the ruling.
  void set_aside(const StepRecord& record, const Ruling& ruling);
  void roll_back(int64_t step);

  /// Quarantines repeat offenders, and says how things then stand.
  Situation take_stock();
  void evict(const std::vector<int>& ranks);
  /// Raises the shadow coverage for a while, if a member has a fault against it.
  void watch_suspects();
  /// Returns the step to go back to. Nothing if no audit can start, or a redo under way lies before it already.
  std::optional<int64_t> start_audit();

 private:
  bool has_shards() const { return sharding_of(config_, team_.group()).shards > 1; }
  void weigh_eviction(int64_t rounds_before);

  const RunPlan& plan_;
  const Config& config_;
  Team& team_;
  RunPosition& position_;
  Checkpointer& checkpointer_;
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
