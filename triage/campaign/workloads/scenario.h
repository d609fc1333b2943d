// A scenario is one model, in one precision, at one task.
#pragma once

#include "checkpoint/state/checkpoint.h"
#include "kernels/collectives/group.h"
#include "trainer/data/dataset.h"
#include "trainer/inference/choices.h"
#include "triage/campaign/workloads/settings.h"

namespace lockstep::campaign {

struct Scenario {
  std::string model;
  Work work = Work::evaluate;
  Config config;
  std::shared_ptr<const Checkpoint> start;
  std::shared_ptr<const Dataset> data;
  /// Those of `start`, with a loss scale that suits this precision.
  StateScalars scalars;
  std::shared_ptr<const std::vector<ChoiceItem>> items{};

  /// Such as gpt2/bf16/train.
  std::string name() const;
  /// What a trial's record says of it.
  Value facts() const;
  HostState state() const { return {scalars, start->state.values}; }
};

/// Every member calls it. A model with a recipe is first trained, in a run under `folder`, unless that `is_done`.
std::vector<Scenario> open_scenarios(const Settings& settings, const Path& folder, Group& group, Backend& backend,
                                     bool is_done = false);

}  // namespace lockstep::campaign
