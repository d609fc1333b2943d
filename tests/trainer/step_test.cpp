#include "kernels/collectives/threads.h"
#include "kernels/cpu/cpu.h"
#include "kernels/faults/injector.h"
#include "tests/support.h"
#include "tests/trainer/pinned.h"
#include "trainer/guards/exact.h"
#include "trainer/step/known_answers.h"
#include "trainer/step/optimizer.h"

namespace lockstep {
namespace {

TEST(SameBits, EveryKernelSetAndThreadCountEndsOnThePinnedDigests) {
  for (const Pinned& pinned : all_pinned()) {
    for (const std::string& kernels : cpu_kernel_sets()) {
      for (const int threads : {1, 2}) {
        EXPECT_EQ(final_state(pinned.config(), *make_cpu_backend(kernels, threads)), pinned.state)
            << pinned.math << " " << pinned.family << " " << pinned.precision << " " << kernels;
      }
    }
  }
}

TEST(SameBits, NoSettingOutsideTheRecipeChangesABit) {
  const auto backend = make_cpu_backend("auto", 2);
  for (const Pinned& pinned : all_pinned()) {
    for (const char* setting : {"train.recompute=true", "train.head_chunk=1", "train.head_chunk=7",
                                "train.bucket_kib=32", "ledger.tensors=false", "guard.abft.ops=*"}) {
      EXPECT_EQ(final_state(pinned.config({setting}), *backend), pinned.state)
          << pinned.math << " " << pinned.family << " " << pinned.precision << " " << setting;
    }
  }
}

TEST(Step, AnAttemptLeavesTheStateAloneAndARecheckLeavesTheSumAlone) {
  const Config config = tiny_config();
  const Dataset data(config);
  const auto backend = make_cpu_backend("auto", 1);
  const auto alone = solo_group({});
  Stepper stepper(config, *backend, data);
  stepper.restore(initial_state(config));
  for (int64_t step = 1; step <= config.train.steps; ++step) {
    stepper.attempt(*alone, step + 7, deal(3, alone->seats()));
    StepRecord record = stepper.attempt(*alone, step, {{2, 0}, {0, 0}, {1, 0, false}, {1, 0}});
    const StepRecord recheck = stepper.attempt(*alone, step, {{2, 0, false}});
    EXPECT_EQ(fingerprint(recheck.rechecks.at(0).result), fingerprint(record.microbatches.at(2).result));
    EXPECT_TRUE(check_attempt(record).empty());
    stepper.commit(*alone, record);
  }
  EXPECT_EQ(hex(stepper.replica().state), final_state(config, *backend));
}

TEST(SelfTest, PassesAHealthyBackEndAndNamesTheOpOfAFaultyOne) {
  const Config config = tiny_config({"model.family=qwen3", "train.precision=bf16", "model.dropout=0.1"});
  EXPECT_FALSE(self_test(*make_cpu_backend("auto", 2), config));
  for (const Op& op : StepOps(config).all()) {
    // A lone member is never without a microbatch, and one layer stands for both.
    if (op.address == "reduce/all/clear" || op.address.place() == "1") continue;
    const auto faults =
        parse_faults(parse_yaml("- {device: cpu0, bit: 0, element: 0, op: " + op.address.text() + "}", ""), "");
    const auto faulty = with_faults(make_cpu_backend("auto", 1), faults, {"h/cpu0"});
    faulty->announce(1, {});
    EXPECT_EQ(self_test(*faulty, config).value_or(Mismatch()).address, op.address.text());
  }
}

TEST(Schedule, WarmsUpThenFollowsACosine) {
  const OptimizerConfig optimizer{.lr = 1, .min_lr = 0.1, .warmup_steps = 10, .decay_steps = 110};
  for (const auto& [step, rate] :
       {std::pair{1, 0.1}, {10, 1}, {35, 0.55 + 0.45 * std::sqrt(0.5)}, {60, 0.55}, {110, 0.1}, {999, 0.1}}) {
    EXPECT_NEAR(learning_rate(optimizer, step), rate, 1e-15);
  }
}

TEST(Dataset, VisitsEveryWindowOnceAnEpochInANewOrder) {
  for (const int64_t count : {1, 2, 3, 17, 64, 1000}) {
    std::vector<std::vector<int64_t>> epochs(2);
    for (int64_t i = 0; i < 2 * count; ++i) epochs[i / count].push_back(shuffled(i % count, count, 5, i / count));
    EXPECT_TRUE(count < 17 || (epochs[0] != epochs[1] && !std::ranges::is_sorted(epochs[0])));
    for (auto& epoch : epochs) {
      std::ranges::sort(epoch);
      for (int64_t i = 0; i < count; ++i) ASSERT_EQ(epoch[i], i);
    }
  }
}

TEST(Dataset, TrainsOnlyOnWhatIsNotHeldOut) {
  const TemporaryFolder folder;
  std::string text(250, 0);
  for (size_t i = 0; i < text.size(); ++i) text[i] = static_cast<char>(i + 1);
  folder.write("a.txt", text.substr(0, 37));
  folder.write("b.txt", "");
  folder.write("c.txt", text.substr(37));
  const Dataset data(tiny_config({"data.train=" + (folder / "*.txt").string(), "data.holdout=0.2", "model.vocab=256"}));
  std::multiset<int32_t> predicted;
  for (int64_t i = 0; i < 9; ++i) {
    const Batch batch = data.microbatch(1 + i / 3, i % 3);
    for (size_t t = 0; t < batch.tokens.size(); ++t) ASSERT_EQ(batch.targets[t], batch.tokens[t] + 1);
    predicted.insert(batch.targets.begin(), batch.targets.end());
  }
  for (int32_t token = 1; token <= 250; ++token)
    EXPECT_EQ(predicted.count(token), token >= 2 && token <= 199 ? 1 : 0) << token;
  Batch last;
  data.validation().append_window(4, 11, last);
  EXPECT_EQ(last.targets, (std::vector<int32_t>{246, 247, 248, 249, 250, -1, -1, -1, -1, -1, -1}));
}

TEST(Shards, ThatChangeBetweenTheAttemptAndTheUpdateFailItsCheck) {
  const Config config = tiny_config();
  for (const bool changes : {false, true}) {
    run_on_threads({{0, {"a"}}, {1, {"b"}}, {2, {"c"}}}, [&](std::unique_ptr<Group> group) {
      const Dataset data(config);
      const auto backend = make_cpu_backend("auto", 1);
      Stepper stepper(config, *backend, data, {3, group->index()});
      stepper.restore(initial_state(config));
      const StepRecord attempt =
          stepper.attempt(*group, 1, deal(3, group->seats()), {.shards = AttemptOptions::Shards::twice});
      if (changes && group->index() == 1) backend->write_value(stepper.ops().held.m.column_range(5, 1), 1.F);
      EXPECT_EQ(stepper.commit(*group, attempt).check, changes ? UpdateCheck::failed : UpdateCheck::shards);
    });
  }
}

StepRecord healthy_record(int ranks) {
  StepRecord record;
  record.committed = true;
  for (int rank = 0; rank < ranks; ++rank)
    record.ranks.push_back({rank, {1, 2}, {1, 2}, {3, 4}, 10, 10, Int128{10} * ranks, 77});
  return record;
}

using Blamed = std::vector<std::pair<Site, std::optional<int>>>;
Blamed blamed(const StepRecord& record) {
  Blamed all;
  for (const auto& alarms : {check_attempt(record), check_update(record)}) {
    for (const Alarm& alarm : alarms) all.emplace_back(alarm.site(), alarm.rank);
  }
  return all;
}

TEST(ExactChecks, BlameTheSenderAndNotThoseWhoReceiveItsError) {
  StepRecord record = healthy_record(4);
  EXPECT_EQ(blamed(record), Blamed());
  record.ranks[2].sent += 5;
  for (RankRecord& rank : record.ranks) rank.received += 5;
  EXPECT_EQ(blamed(record), (Blamed{{Site::transport, 2}}));
}

TEST(ExactChecks, BlameNobodyForDamageInsideTheCollective) {
  for (const int downstream : {2, 4}) {
    StepRecord record = healthy_record(4);
    for (int rank = 0; rank < downstream; ++rank) record.ranks[rank] = {rank, {1, 2}, {1, 2}, {8, 9}, 10, 10, 41, 78};
    EXPECT_EQ(blamed(record), (Blamed{{Site::transport, std::nullopt}}));
  }
}

TEST(ExactChecks, NeedAMajorityToBlameAnUpdate) {
  for (const int ranks : {2, 3}) {
    StepRecord record = healthy_record(ranks);
    record.ranks[0].after_update.state = 9;
    EXPECT_EQ(blamed(record), (Blamed{{Site::update, ranks == 3 ? std::optional(0) : std::nullopt}}));
  }
}

TEST(ExactChecks, DoNotBlameAPartedReplicaAgainNorFollowIt) {
  StepRecord record = healthy_record(2);
  record.ranks[0].before = record.ranks[0].after_compute = {5, 6};
  record.ranks[0].after_update = {7, 8};
  EXPECT_EQ(blamed(record), Blamed());
  EXPECT_EQ(agreed_state(record, {{{7, 8}, record.ranks[1].after_update}}, 1), 3);
}

}  // namespace
}  // namespace lockstep
