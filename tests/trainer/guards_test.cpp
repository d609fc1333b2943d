#include <map>
#include <set>

#include "kernels/cpu/cpu.h"
#include "kernels/faults/injector.h"
#include "tests/support.h"
#include "trainer/guards/overflow.h"
#include "trainer/healing/roster.h"
#include "trainer/store/audit.h"

namespace lockstep {
namespace {

std::vector<Seat> seats(int count) {
  std::vector<Seat> all;
  all.reserve(count);
  for (int rank = 0; rank < count; ++rank) all.push_back({rank, {fmt::format("h/cpu{}", rank)}});
  return all;
}

TEST(Roster, ShadowsComeInWholeRoundsOnRotatingOtherDevices) {
  for (const int devices : {2, 3, 4, 8}) {
    const Roster roster(24, seats(devices), 0);
    std::set<std::pair<int, int>> pairs;
    std::set<int> microbatches;
    int shadows = 0;
    for (int64_t step = 1; step <= 5000; ++step) {
      const Assignment assignment = roster.assign(step, 0.02);
      std::map<int, int> load;
      for (const Task& task : assignment) {
        if (task.summed) continue;
        ++shadows, ++load[task.rank];
        pairs.insert({assignment[task.microbatch].rank, task.rank});
        microbatches.insert(task.microbatch);
        ASSERT_NE(assignment[task.microbatch].rank, task.rank);
      }
      ASSERT_TRUE(load.empty() || std::ssize(load) == devices);
    }
    EXPECT_NEAR(shadows, 0.02 * 24 * 5000, devices);
    EXPECT_EQ(pairs.size(), devices * (devices - 1));
    EXPECT_EQ(microbatches.size(), 24);
  }
}

TEST(Roster, FullShadowingChecksEveryMicrobatchOnceWhateverTheCounts) {
  for (int devices = 2; devices <= 20; ++devices) {
    for (int64_t step = 1; step <= 9; ++step) {
      const Assignment assignment = Roster(8, seats(devices), devices / 4).assign(step, 1);
      std::set<int> checked;
      for (const Task& task : assignment) {
        if (!task.summed && task.rank != assignment[task.microbatch].rank) checked.insert(task.microbatch);
      }
      ASSERT_EQ(assignment.size(), 16);
      ASSERT_EQ(checked.size(), 8);
    }
  }
}

TEST(Roster, AnEvictionCostsARoundUnlessThereIsASpare) {
  Roster roster(256, seats(257), 1);
  EXPECT_EQ(roster.remove(3), 256);
  EXPECT_EQ(roster.rounds(), 1);
  EXPECT_EQ(roster.remove(4), std::nullopt);
  EXPECT_EQ(roster.rounds(), 2);
}

TEST(Audit, ReachesAsFarBackAsItsBudgetAndTheCheckpointsLet) {
  const std::vector<int64_t> checkpoints = {0, 100, 200};
  EXPECT_EQ(audit_start({{1, 250}}, checkpoints, 0), 0);
  EXPECT_EQ(audit_start({{1, 250}}, checkpoints, 1), 100);
  EXPECT_EQ(audit_start({{1, 100}, {160, 250}}, checkpoints, 50), 159);
  EXPECT_EQ(audit_start({{1, 250}}, checkpoints, 201), std::nullopt);
  EXPECT_EQ(audit_start({}, checkpoints, 0), std::nullopt);
}

TEST(Reading, GivesTheMeanOctaveOfEachEighth) {
  std::vector<float> sample(64);
  for (int i = 0; i < 64; ++i) sample[i] = std::ldexp(i % 2 == 0 ? 1.F : -1.F, -(i % 16));
  const TensorReading reading = read_tensor(16, sample, 4);
  EXPECT_NEAR(reading.norm, 2 * TensorReading::kPerOctave, 1);
  for (int part = 0; part < 8; ++part) EXPECT_EQ(reading.shape[part], (-16.5 + 2 * part) * TensorReading::kPerOctave);
  EXPECT_FALSE(read_tensor(0, std::vector<float>(64), 1).has_shape);
}

/// One guarded attempt of the tiny recipe on a device with `faults`.
struct Guarded {
  Guarded(const std::vector<std::string>& overrides, const std::string& faults)
      : config(tiny_config(overrides)),
        data(config),
        backend(with_faults(make_cpu_backend("auto", 1), parse_faults(parse_yaml(faults, ""), ""), {"h/cpu0"})),
        stepper(config, *backend, data) {
    const auto alone = solo_group({});
    stepper.restore(initial_state(config));
    stepper.attempt(*alone, 1, deal(3, alone->seats()), {.guards = true});
  }

  Config config;
  Dataset data;
  std::unique_ptr<Backend> backend;
  Stepper stepper;
};

TEST(Checksums, PassEveryHealthyProductAndFailEachSpoiledOne) {
  for (const auto& [precision, math] : {std::pair{"train.precision=fp32", "train.math=portable"},
                                        {"train.precision=bf16", "train.math=portable"},
                                        {"train.precision=bf16", "train.math=hopper"},
                                        {"train.precision=bf16", "train.math=ampere"}}) {
    const std::vector<std::string> overrides = {precision, math, "guard.abft.ops=*", "train.head_chunk=9"};
    const Guarded healthy(overrides, "[]");
    for (const Reading& reading : healthy.stepper.readings()) EXPECT_EQ(reading.failure, "");
    for (const ProductCheck& check : healthy.stepper.ops().instruments.product_checks) {
      const Guarded faulty(
          overrides, "- {device: cpu0, effect: scale, factor: 1.1, element: 0, stride: 7, op: " + check.address + "}");
      EXPECT_EQ(faulty.stepper.readings()[0].failed_product, check.address) << precision;
    }
  }
}

TEST(Overflow, TellsLargeInputsFromAnAccumulationThatOverflows) {
  const auto explained = [](const std::string& op, const char* factor) {
    Guarded run(
        {}, fmt::format("- {{device: cpu0, effect: scale, factor: {}, element: 0, stride: 1, op: {}}}", factor, op));
    return explain_overflow(run.stepper, 1, 0);
  };
  EXPECT_NE(explained("backward/1/mlp.up.weight", "1e12").find("backward/1/mlp.up.weight, whose"), std::string::npos);
  EXPECT_NE(explained("backward/1/mlp.up.weight", "1e12").find("only its accumulation"), std::string::npos);
  EXPECT_NE(explained("backward/head/logits", "1e12").find("begin at backward/head/logits"), std::string::npos);
}

}  // namespace
}  // namespace lockstep
