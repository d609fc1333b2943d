// What `train --profile` prints.
#pragma once

#include "kernels/ops/profiler.h"
#include "kernels/support/value.h"

namespace lockstep {

Value to_value(const Profiler& profiler);
std::string describe(const Profiler& profiler);

}  // namespace lockstep
