#include "kernels/faults/injector.h"
#include "tests/support.h"
#include "trainer/step/stepper.h"
#include "triage/campaign/results/protection.h"
#include "triage/campaign/workloads/strike.h"

namespace lockstep::campaign {
namespace {

Scenario tiny_scenario(Work work, const std::vector<std::string>& overrides) {
  const Config config = tiny_config(overrides);
  const auto start = std::make_shared<Checkpoint>(Checkpoint{{}, read_whole(initial_state(config))});
  return {"tiny", work, config, start, std::make_shared<Dataset>(config), start->state.scalars};
}

TEST(Specimen, GivesItsReferenceFromWhereverItIsTakenUp) {
  const auto backend = make_cpu_backend("auto", 1);
  Settings settings;
  settings.new_tokens = 3;
  for (const Work work : {Work::train, Work::evaluate, Work::generate}) {
    for (const char* family : {"model.family=gpt2", "model.family=qwen3"}) {
      const Scenario scenario = tiny_scenario(work, {family, "train.precision=bf16", "train.head_chunk=8"});
      const auto specimen = make_specimen(settings, scenario, 1, *backend);
      Dice dice(0, family);
      for (size_t position = 0; position < specimen->ops().size(); ++position) {
        // What a trial before has left behind must not matter.
        Value record = Value::map();
        try_strike(settings, *specimen, draw_strike(settings, scenario, *specimen, {Bits::exponent}, dice), record);
        specimen->seek(position);
        ASSERT_EQ(judge(settings, *specimen, specimen->finish(position))["outcome"].text(), "masked")
            << scenario.name() << " " << specimen->ops()[position].address.text();
      }
    }
  }
}

/// The injector and a whole step share no code with a trial's saved activations.
TEST(Strike, DoesWhatTheInjectorDoesToAWholeStep) {
  const auto backend = make_cpu_backend("auto", 1);
  const Scenario scenario = tiny_scenario(Work::train, {});
  Settings settings;
  settings.targets = {Target::activations, Target::gradients, Target::optimizer};
  const auto specimen = make_specimen(settings, scenario, 0, *backend);
  const auto alone = solo_group({0, {"cpu0"}});
  int silent = 0;
  for (int trial = 0; trial < 150; ++trial) {
    Dice dice(1, std::to_string(trial));
    const Strike strike = draw_strike(settings, scenario, *specimen, {Bits::all}, dice);
    Value record = Value::map();
    try_strike(settings, *specimen, strike, record);
    const auto faulty = with_faults(make_cpu_backend("auto", 1), {strike.as_fault("cpu0", 1)}, alone->self().device);
    Stepper stepper(scenario.config, *faulty, *scenario.data);
    stepper.restore(scenario.state());
    StepRecord step = stepper.attempt(*alone, 1, deal(3, alone->seats()));
    stepper.commit(*alone, step);
    HostState state;
    stepper.copy_state(state);
    if (record["outcome"].text() == "unrecoverable") {
      EXPECT_TRUE(step.skipped || strike.place.target == Target::optimizer) << to_json(record);
      continue;
    }
    const Value whole = judge(settings, *specimen, {"", state.values, {}, specimen->reference().loss});
    const auto bits = [](const Value& v) { return v["changed_bits"].is_null() ? 0 : v["changed_bits"].integer(); };
    EXPECT_EQ(bits(record), bits(whole)) << to_json(record);
    silent += bits(whole) > 0 ? 1 : 0;
  }
  EXPECT_GT(silent, 50);
}

TEST(Proposal, TakesTheMostHarmForItsCostAndKeepsToTheBudget) {
  const Proposal proposal = propose({{"a", 0.1}, {"b", 0.3}, {"c", 0.2}}, {{"a", 0.01}, {"b", 0.3}, {"c", 0.07}}, 0.04);
  EXPECT_EQ(proposal.ops, (std::vector<std::string>{"a", "c"}));
  EXPECT_NEAR(proposal.rate, 0.5, 1e-12);
  EXPECT_NEAR(proposal.cost, 0.04, 1e-12);
}

}  // namespace
}  // namespace lockstep::campaign
