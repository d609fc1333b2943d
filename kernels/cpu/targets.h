// The seam in front of Highway: the instruction sets for which the kernels are compiled.
#pragma once

#include <vector>

#include "kernels/cpu/workers.h"
#include "kernels/ops/ops.h"

namespace lockstep::cpu {

struct Target {
  const char* name;
  void (*run)(const Op& op, Workers& workers);
};

/// Those that this machine can run, fastest first.
std::vector<Target> supported_targets();

}  // namespace lockstep::cpu
