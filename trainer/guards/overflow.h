// Explains a microbatch that is out of range wherever it is computed.
#pragma once

#include "trainer/step/stepper.h"

namespace lockstep {

/// Computes it once more, as `Stepper::compute_through` does, and says which op first left the range and why.
std::string explain_overflow(Stepper& stepper, int64_t step, int microbatch);

}  // namespace lockstep
