// Live triage: halves of the launch replay the range as jobs of their own, and a half that fails is halved again.
#pragma once

#include "kernels/support/console.h"
#include "trainer/stepper.h"
#include "triage/subject.h"

namespace lockstep {

/// Every member calls it and gets the same report.
Report triage_live(const Subject& subject, Stepper& stepper, Group& group, const Console& console);

}  // namespace lockstep
