// Rules on the alarms of a run in progress.
#pragma once

#include "trainer/healing/referee.h"

namespace lockstep {

/// A failed exact check is a finding as it stands. Any other alarm is settled by recomputing, elsewhere if possible.
class RunReferee : public Referee {
 public:
  Assignment reassign(const RecordedStep& recorded, const std::vector<Seat>& seats) const override;
  Ruling rule(Workload& workload, Group& group, const Dispute& dispute) override;

 private:
  Decision decide(GuardAction action, const StepRecord& record, Ruling& ruling);
  void settle_parted_update(const StepRecord& record, const Group& group, Ruling& ruling);

  /// Attempts in a row whose sum failed with no culprit.
  int failed_sums_ = 0;
  /// An update on which the replicas differed with no majority. Doing it again from a checkpoint may break the tie.
  std::optional<StepRecord> parted_;
};

}  // namespace lockstep
