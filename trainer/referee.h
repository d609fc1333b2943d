// Whom the loop asks what to do about an alarm. triage/ implements it.
#pragma once

#include "trainer/guards/exact.h"
#include "trainer/stepper.h"

namespace lockstep {

enum class Decision { go_on, stop };

struct Ruling {
  Decision decision = Decision::go_on;
  std::vector<Finding> findings;
  /// Why an alarm could be neither proved nor dismissed.
  std::string doubt;
  /// A microbatch is out of range wherever it is computed.
  bool reproducible = false;
};

class Referee {
 public:
  virtual ~Referee() = default;
  /// Called by every member with the same arguments, and gives all the same ruling. `began` is the state that the step
  /// should have begun with. It may recompute, and adds what it does to the record's rechecks.
  virtual Ruling rule(Stepper& stepper, Group& group, Digest began, StepRecord& record,
                      const std::vector<Alarm>& alarms) = 0;
};

}  // namespace lockstep
