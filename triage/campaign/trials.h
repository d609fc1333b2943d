// The trials of a campaign: their names, and running one.
#pragma once

#include "triage/campaign/instruction/gpu.h"
#include "triage/campaign/instruction/instruction.h"
#include "triage/campaign/long_term.h"

namespace lockstep::campaign {

/// `census` and `costs` measure a scenario once. `sample` is an instruction trial within one class, and `fresh` a
/// tensor trial that no proposal has seen.
enum class Experiment : uint8_t { tensor, fresh, costs, long_term, coverage, gpu, census, instruction, sample };
std::string_view name_of(Experiment experiment);

struct Trial {
  /// Such as tensor:gpt2/fp32/train:17.
  std::string name;
  Experiment experiment = Experiment::tensor;
  size_t scenario = 0;
  int64_t input = 0;
  int64_t number = 0;
};

/// In an order that changes specimens seldom. A trial's name decides all that it does, so raising a count only adds
/// some.
std::vector<Trial> list_trials(const Settings& settings, const std::vector<Scenario>& scenarios);

/// Keeps the specimen of the last trial for the next.
class Runner {
 public:
  /// `worker` is the command for GPU trials.
  Runner(const Settings& settings, const std::vector<Scenario>& scenarios, Backend& backend,
         std::vector<std::string> worker);
  Value run(const Trial& trial);

 private:
  Specimen& specimen_for(size_t scenario, int64_t input, bool for_tracing);
  Value census_of(size_t scenario);

  const Settings& settings_;
  const std::vector<Scenario>& scenarios_;
  Backend& backend_;
  /// A traced child has one thread.
  std::unique_ptr<Backend> lone_thread_;
  std::tuple<size_t, int64_t, bool> loaded_;
  std::unique_ptr<Specimen> specimen_;
  std::optional<std::pair<size_t, Value>> census_;
  InstructionTrials instructions_;
  GpuTrials gpu_;
  std::optional<std::pair<size_t, LongTermTrials>> long_term_;
};

}  // namespace lockstep::campaign
