// The validation loss of a run, with a share of it computed twice.
#pragma once

#include "trainer/step/stepper.h"
#include "trainer/workload/finding.h"

namespace lockstep {

struct Validation {
  /// Left out if it was cut short, or a batch could not be settled.
  std::optional<double> loss;
  /// Two devices agree on every batch.
  bool is_verified = false;
  Findings findings{};
};

/// The ranks `holders` score `split`, and each checks `shadow` of the next one's batches, or all of them once one
/// differs.
Validation score_split(const Config& config, Stepper& stepper, const Split& split, Group& group,
                       const std::vector<int>& holders, int64_t step, double shadow,
                       const std::function<bool()>& must_stop);

}  // namespace lockstep
