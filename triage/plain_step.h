// A whole step with no guards and no say in who computes what, for those who only want to get to the next state.
#pragma once

#include "trainer/stepper.h"

namespace lockstep {

/// Every member calls it. The step is committed whatever its checks would say.
inline StepRecord take_plain_step(Stepper& stepper, Group& group, int64_t step) {
  StepRecord record = stepper.attempt(group, step, deal(stepper.config().train.microbatches, group.seats()));
  stepper.commit(group, record);
  return record;
}

}  // namespace lockstep
