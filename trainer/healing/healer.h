// What a run remembers of its faults, and what follows for the work: who computes what, and how much of it is checked.
// It never moves the run; the loop does.
#pragma once

#include "trainer/healing/incidents.h"
#include "trainer/healing/recovery.h"
#include "trainer/healing/roster.h"
#include "trainer/store/checkpointer.h"

namespace lockstep {

/// Every member of the team makes the same calls.
class Healer {
 public:
  Healer(const RunPlan& plan, Team& team, const RunPosition& position, Checkpointer& checkpointer);

  /// Learns what earlier launches found.
  void recall();
  bool owes_audit() const { return owes_audit_; }
  /// `result` with the faults, and with what is left open, of which it also tells.
  TrainResult conclude(TrainResult result);

  /// A step that the ledger holds goes to other devices than those that recorded it, and not to suspects if others can
  /// do it.
  Assignment assign(int64_t step, const RecordedStep* audited) const;
  double shadow_share(int64_t step) const;
  /// A suspect that is alone can find its own lapses, and cannot clear itself.
  bool can_audit() const { return team_.group().size() > 1 || !incidents_.has_suspect(); }
  /// What redoing a recorded step to the same bits has shown.
  std::optional<AuditMark::Kind> audit_mark(const RecordedStep& recorded, const StepRecord& again,
                                            bool is_self_checked) const;
  Incidents& incidents() { return incidents_; }

  /// Records the findings about `step`, which is checked whole when it is done again.
  void take_note(int64_t step, const Findings& findings);
  /// Raises the shadow coverage for a while, if a member has a fault against it.
  void watch_suspects();
  /// Deals out the work of ranks that have left the team. Returns why the run should stop for a replacement, if it
  /// should.
  std::optional<std::string> replace(const std::vector<int>& ranks);

 private:
  const Config& config_;
  Team& team_;
  const RunPosition& position_;
  Checkpointer& checkpointer_;
  Roster roster_;
  Incidents incidents_;

  /// The last step that gets the coverage of a watched device.
  int64_t watch_until_ = 0;
  int64_t spoiled_step_ = 0;
  bool owes_audit_ = false;
};

}  // namespace lockstep
