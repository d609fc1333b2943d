// The training loop: attempt, guards, commit, compare replicas, record. It repairs what the referee finds wrong.
#pragma once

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
  /// The steps at which an approximate guard raised an alarm that a recomputation dismissed.
  int64_t statistical_alarms = 0;
  int64_t postponed_checkpoints = 0;
  int64_t probes = 0;
  double probe_seconds = 0;
  /// Of this launch, earliest first.
  std::vector<Finding> findings;
  /// Of earlier launches, as the ledger keeps them.
  std::vector<Note> earlier_incidents;
  /// In this launch.
  std::vector<Device> quarantined;
  std::vector<StepRange> unaudited;
  /// The last state that two devices are known to agree on.
  int64_t verified = 0;
};

/// Every member of `group` calls it. The one that writes at the end gets the result, and the others nothing; one that
/// is evicted returns at once. `version` is stored with the launch.
std::optional<TrainResult> train(RunPlan& plan, std::unique_ptr<Group> group, Backend& backend, Referee& referee,
                                 const std::string& version);

}  // namespace lockstep
