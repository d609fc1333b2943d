#include "triage/campaign/trials.h"

#include <algorithm>
#include <array>

#include "triage/campaign/coverage.h"
#include "triage/campaign/workloads/training.h"

namespace lockstep::campaign {

std::string_view name_of(Experiment experiment) {
  static constexpr std::array kNames = {"tensor", "fresh",  "costs",       "long_term", "coverage",
                                        "gpu",    "census", "instruction", "sample"};
  return kNames.at(static_cast<size_t>(experiment));
}

std::vector<Trial> list_trials(const Settings& s, const std::vector<Scenario>& scenarios) {
  using enum Experiment;
  std::vector<Trial> trials;
  const auto add = [&](Experiment experiment, size_t scenario, int64_t count) {
    const bool has_one_input = experiment == long_term || experiment == coverage;
    for (int64_t number = 0; number < count; ++number) {
      trials.push_back({fmt::format("{}:{}:{}", name_of(experiment), scenarios[scenario].name(), number), experiment,
                        scenario, has_one_input ? 0 : number % s.inputs, number});
    }
  };
  const auto share = [](int64_t count, int64_t among, int64_t turn) {
    return count / among + (turn < count % among ? 1 : 0);
  };
  const int64_t trainings = std::ranges::count(scenarios, Work::train, &Scenario::work);
  for (int64_t i = 0, turn = 0; i < std::ssize(scenarios); ++i) {
    add(tensor, i, share(s.tensor.trials, std::ssize(scenarios), i));
    add(gpu, i, share(s.gpu.trials, std::ssize(scenarios), i));
    if (const int64_t count = share(s.instruction.trials, std::ssize(scenarios), i); count > 0) {
      add(census, i, 1);
      add(instruction, i, count);
      add(sample, i, s.instruction.classes * s.instruction.per_class);
    }
    if (scenarios[i].work != Work::train) continue;
    add(costs, i, s.protection.trials > 0 ? 1 : 0);
    add(fresh, i, share(s.protection.trials, trainings, turn));
    add(long_term, i, share(s.long_term.trials, trainings, turn));
    add(coverage, i, share(s.coverage.trials, trainings, turn++));
  }
  std::ranges::stable_sort(
      trials, {}, [](const Trial& t) { return std::tuple(t.scenario, t.experiment >= census, t.input, t.experiment); });
  return trials;
}

Runner::Runner(const Settings& settings, const std::vector<Scenario>& scenarios, Backend& backend,
               std::vector<std::string> worker)
    : settings_(settings),
      scenarios_(scenarios),
      backend_(backend),
      lone_thread_(make_cpu_backend("auto", 1)),
      gpu_(std::move(worker)) {}

Specimen& Runner::specimen_for(size_t scenario, int64_t input, bool for_tracing) {
  if (!specimen_ || loaded_ != std::tuple(scenario, input, for_tracing)) {
    specimen_.reset();
    specimen_ = make_specimen(settings_, scenarios_[scenario], input, for_tracing ? *lone_thread_ : backend_);
    loaded_ = {scenario, input, for_tracing};
  }
  return *specimen_;
}

/// Always of the first input, so that no trial depends on which came before it.
Value Runner::census_of(size_t scenario) {
  if (!census_ || census_->first != scenario)
    census_ = {scenario, instructions_.census(specimen_for(scenario, 0, true))};
  return census_->second;
}

Value Runner::run(const Trial& trial) {
  const Scenario& scenario = scenarios_[trial.scenario];
  Value record =
      Value::map({{"trial", trial.name}, {"experiment", name_of(trial.experiment)}, {"scenario", scenario.name()}});
  merge(record, scenario.facts());
  record.set("input", trial.input);
  Dice dice(settings_.seed, trial.name);
  if (trial.experiment == Experiment::gpu) {
    merge(record, gpu_.run(trial.name, trial.scenario, trial.input));
    return record;
  }
  if (trial.experiment >= Experiment::census) {
    const Value classes = census_of(trial.scenario);
    if (trial.experiment == Experiment::census) {
      record.set("classes", classes);
      return record;
    }
    const auto rank = trial.experiment == Experiment::sample
                          ? std::optional(trial.number / settings_.instruction.per_class)
                          : std::nullopt;
    instructions_.run(settings_, specimen_for(trial.scenario, trial.input, true), rank, dice, record);
    return record;
  }
  Specimen& specimen = specimen_for(trial.scenario, trial.input, false);
  if (trial.experiment == Experiment::costs) {
    Value costs = Value::map();
    for (const auto& [glob, cost] : dynamic_cast<Training&>(specimen).measure_checksum_costs()) costs.set(glob, cost);
    record.set("costs", costs);
    return record;
  }
  const bool is_long = trial.experiment == Experiment::long_term;
  const Strike strike = draw_strike(settings_, scenario, specimen,
                                    is_long ? Damage{settings_.long_term.bits} : settings_.tensor.damage, dice);
  strike.describe(record);
  if (specimen.reference().is_right) record.set("was_right", specimen.reference().is_right);
  if (trial.experiment == Experiment::coverage) {
    try_coverage(settings_, scenario, strike, specimen.seconds(), dice, record);
    return record;
  }
  try_strike(settings_, specimen, strike, record);
  if (!is_long) return record;
  if (!long_term_ || long_term_->first != trial.scenario)
    long_term_.emplace(trial.scenario, LongTermTrials(settings_, scenario, backend_));
  long_term_->second.run(strike, record);
  return record;
}

}  // namespace lockstep::campaign
