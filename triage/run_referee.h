// Rules on the alarms of a run in progress.
#pragma once

#include "trainer/referee.h"

namespace lockstep {

/// A failed exact check is a finding as it stands. A microbatch out of range is recomputed, elsewhere if possible.
/// Any finding or doubt stops the run, unless guard.action is `record`.
class RunReferee : public Referee {
 public:
  Ruling rule(Stepper& stepper, Group& group, Digest began, StepRecord& record,
              const std::vector<Alarm>& alarms) override;
};

}  // namespace lockstep
