// The training loop: attempt, guards, commit, compare replicas, record.
#pragma once

#include "kernels/support/console.h"
#include "trainer/plan.h"
#include "trainer/referee.h"

namespace lockstep {

struct TrainResult {
  Exit exit = Exit::done;
  /// Why the run stopped, if no finding says it.
  std::string reason;
  /// The step at which it stopped.
  int64_t stopped_at = 0;

  int64_t step = 0;
  Digest state = 0;
  std::optional<double> train_loss;
  std::optional<double> validation_loss;
  std::optional<double> tokens_per_second;
  int64_t skipped_steps = 0;
  /// Of this launch, one for each culprit.
  std::vector<Finding> findings;
  /// Of earlier launches, as the ledger keeps them.
  std::vector<Note> earlier_incidents;
};

/// Every member of `group` calls it and gets the same result. `version` is stored with the launch.
TrainResult train(RunPlan& plan, Group& group, Backend& backend, Referee& referee, const Console& console,
                  const std::string& version);

}  // namespace lockstep
