// Where two runs part, from their ledgers alone.
#pragma once

#include "checkpoint/run/folder.h"
#include "kernels/support/text.h"
#include "kernels/support/value.h"

namespace lockstep {

struct Divergence {
  /// The steps that both runs have, their first state included.
  StepRange compared;
  std::array<int64_t, 2> last_steps{};
  std::optional<int64_t> step;
  std::optional<int64_t> microbatch;
  /// The gradient tensors that differ, in the order of the layout.
  std::vector<std::string> tensors;
  /// Who computed the microbatch in each run.
  std::vector<std::string> devices;
  std::string what;
  std::vector<std::string> recipe;
};

Divergence diff_runs(const RunFolder& first, const RunFolder& second);

Value to_value(const Divergence& difference);
std::string describe(const Divergence& difference);

}  // namespace lockstep
