// train.shard_ranks and the guards' summaries, on ranks that are threads.
#include "kernels/collectives/threads.h"
#include "tests/trainer/pinned.h"
#include "trainer/judge/judge.h"
#include "trainer/run/footprint.h"
#include "trainer/run/train.h"

namespace lockstep {
namespace {

std::vector<Seat> seats_for(int ranks) {
  std::vector<Seat> seats(ranks);
  for (int rank = 0; rank < ranks; ++rank) seats[rank] = {rank, {fmt::format("host{}/cpu0", rank)}};
  return seats;
}

TEST(ShardMap, SpreadsEveryLargeTensorOverAllOwnersInWholeBlocks) {
  const Layout layout(tiny_config({"model.width=96", "model.heads=2", "model.layers=3", "model.vocab=1001"}).model);
  for (const int shards : {2, 3, 7, 8}) {
    const ShardMap map(layout, shards, true);
    std::vector<int64_t> held(shards);
    int64_t end = 0;
    for (const auto& [span, owner] : map.within({0, layout.size()})) {
      EXPECT_EQ(span.first, std::exchange(end, span.end()));
      EXPECT_EQ(span.first % kBlock, 0);
      held[owner] += span.count;
    }
    EXPECT_EQ(end, layout.size());
    EXPECT_LE(std::ranges::max(held) - std::ranges::min(held), 2 * kBlock);
    for (const Parameter& p : layout.parameters()) {
      std::vector<int64_t> pieces(shards);
      for (const auto& [span, owner] : map.within({p.offset, p.size()})) pieces[owner] += span.count;
      EXPECT_LE(std::ranges::max(pieces), p.size() / shards + 3 * kBlock) << p.name();
    }
  }
}

TEST(ShardSeat, PutsLeftOverRanksInTheGroupsAsGuests) {
  std::vector<std::array<int, 3>> seats;
  for (int index = 7; index < 11; ++index) {
    const ShardSeat seat(index, 11, 4);
    seats.push_back({seat.group, seat.position, seat.members});
  }
  EXPECT_EQ(seats, (std::vector<std::array<int, 3>>{{1, 3, 5}, {0, 4, 6}, {1, 4, 5}, {0, 5, 6}}));
}

/// Takes turns among the three ways to check an update.
std::string sharded_state(const Config& config, int shards, int ranks) {
  std::string state;
  run_on_threads(seats_for(ranks), [&](std::unique_ptr<Group> group) {
    const Dataset data(config);
    const auto backend = make_cpu_backend("auto", 1);
    Stepper stepper(config, *backend, data);
    stepper.reshard(*group, Sharding::among(ranks, group->index(), shards));
    stepper.restore(*group, initial_state(config));
    for (int64_t step = 1; step <= config.train.steps; ++step) {
      const StepRecord record = take_plain_step(
          stepper, *group, step, {.guards = true, .shards = static_cast<AttemptOptions::Shards>(step % 3)});
      EXPECT_TRUE(proven_faults(record, group->seats()).empty());
    }
    if (group->index() == ranks - 1) state = hex(stepper.replica().state);
  });
  return state;
}

TEST(ShardedWeights, GiveThePinnedStates) {
  for (const Pinned& pinned : all_pinned()) {
    for (const auto& [shards, ranks] : {std::pair{1, 2}, {2, 2}, {3, 3}, {4, 4}, {8, 8}, {2, 5}}) {
      if (pinned.math != "portable" && shards != 3) continue;
      const Config config =
          ranks % 2 == 0 ? pinned.config() : pinned.config({"train.recompute=true", "guard.abft.ops=*"});
      EXPECT_EQ(sharded_state(config, shards, ranks), pinned.state)
          << pinned.family << " in " << shards << " of " << ranks;
    }
  }
}

// The pinned models have only a few blocks.
TEST(ShardedWeights, GiveTheUnshardedStateWhenEachOwnerHasManyPieces) {
  for (const char* precision : {"train.precision=fp32", "train.precision=fp16"}) {
    const Config config =
        tiny_config({precision, "train.loss_scale=256", "model.width=104", "model.heads=2", "train.microbatches=5"});
    const std::string state = final_state(config, *make_cpu_backend("auto", 1));
    for (const auto& [shards, ranks] : {std::pair{8, 8}, {3, 7}})
      EXPECT_EQ(sharded_state(config, shards, ranks), state);
  }
}

class Meddler : public WrappingBackend {
 public:
  Meddler() : WrappingBackend(make_cpu_backend("auto", 1)) {}
  void run(const Op& op) override {
    inner().run(op);
    if (after) after(op);
  }
  OpRunner after;
};

void flip_first_element(const Tensor& tensor) { *tensor.at() ^= std::byte{4}; }

void on_shards(int shards, int ranks, const std::function<void(Stepper&, Meddler&, Group&)>& work) {
  const Config config = tiny_config({"model.width=64"});
  run_on_threads(seats_for(ranks), [&](std::unique_ptr<Group> group) {
    const Dataset data(config);
    Meddler backend;
    Stepper stepper(config, backend, data);
    stepper.reshard(*group, Sharding::among(ranks, group->index(), shards));
    stepper.restore(*group, initial_state(config));
    work(stepper, backend, *group);
  });
}

TEST(ShardedWeights, ThatChangeDuringAHearingLeaveItWithoutARuling) {
  on_shards(3, 3, [](Stepper& stepper, Meddler&, Group& group) {
    const Digest began = stepper.replica().state;
    const StepRecord attempt = stepper.attempt(group, 1, deal(3, group.seats()));
    if (group.index() == 1) flip_first_element(stepper.ops().held.working);
    GroupWitnesses witnesses(stepper, group);
    const Findings findings = judge_step(witnesses, {attempt, began, nullptr, {{Guard::norm, 0, 0, "odd"}}});
    ASSERT_EQ(findings.faults.size(), 1);
    EXPECT_FALSE(findings.faults[0].seat);
  });
}

TEST(ShardedWeights, ThatAStuckBitSpoilsAgainConvictOnlyTheirHolder) {
  on_shards(2, 4, [](Stepper& stepper, Meddler& backend, Group& group) {
    const Digest began = stepper.replica().state;
    const Tensor moments = stepper.ops().held.m;
    backend.after = [&](const Op& op) {
      const auto* update = std::get_if<AdamW>(&op.kind);
      if (group.index() == 0 && update != nullptr && update->m.at() == moments.at()) flip_first_element(moments);
    };
    const StepRecord earlier = take_plain_step(stepper, group, 1);
    stepper.restore(group, initial_state(stepper.config()));
    const StepRecord attempt =
        stepper.attempt(group, 1, deal(3, group.seats()), {.shards = AttemptOptions::Shards::by_all});
    const Update update = stepper.commit(group, attempt);
    if (group.index() == 0) flip_first_element(moments);
    GroupWitnesses witnesses(stepper, group);
    const std::vector<Finding> culprits =
        by_culprit(judge_step(witnesses, {attempt, began, nullptr, {}, &update, &earlier}).faults);
    ASSERT_EQ(culprits.size(), 1);
    EXPECT_EQ(culprits[0].seat.value().rank, 0);
  });
}

/// What one member is handed by the others, in bytes, and what it sends of tensors.
struct Counts {
  int64_t messages = 0;
  int64_t tensors = 0;
};

class CountingGroup : public Group {
 public:
  CountingGroup(std::unique_ptr<Group> inner, Counts& counts)
      : Group(inner->seats(), inner->index()), inner_(std::move(inner)), counts_(counts) {}

  std::vector<Bytes> gather_bytes(const Bytes& own, std::optional<int> to) override {
    std::vector<Bytes> all = inner_->gather_bytes(own, to);
    for (const Bytes& bytes : all) counts_.messages += std::ssize(bytes);
    return all;
  }
  void add_words(std::span<uint64_t> words) override {
    counts_.messages += static_cast<int64_t>(words.size_bytes());
    inner_->add_words(words);
  }
  void broadcast(std::span<std::byte> bytes, int from) override {
    counts_.messages += std::ssize(bytes);
    inner_->broadcast(bytes, from);
  }
  void start_sum(Backend& backend, const Tensor& values) override {
    counts_.tensors += 2 * values.bytes() * (size() - 1) / size();
    inner_->start_sum(backend, values);
  }
  void start_transfers(Backend& backend, std::span<const Transfer> transfers) override {
    for (const Transfer& t : transfers) {
      if (t.from == index())
        counts_.tensors += t.source.bytes() * (t.to == Transfer::kEveryone ? size() - 1 : t.to != index() ? 1 : 0);
    }
    inner_->start_transfers(backend, transfers);
  }
  void finish() override { inner_->finish(); }
  void sum_shards(Backend& backend, const Tensor& values) override { inner_->sum_shards(backend, values); }
  void gather_shards(Backend& backend, const Tensor& values) override { inner_->gather_shards(backend, values); }
  void exchange(std::span<const std::byte> sent, int to, std::span<std::byte> received, int from) override {
    inner_->exchange(sent, to, received, from);
  }
  std::unique_ptr<Group> split(int part) override {
    return std::make_unique<CountingGroup>(inner_->split(part), counts_);
  }
  void sleeping_barrier() override { inner_->sleeping_barrier(); }

 private:
  std::unique_ptr<Group> inner_;
  Counts& counts_;
};

/// Notes the counts as each step begins.
class StepMarker : public WrappingBackend {
 public:
  explicit StepMarker(const Counts& counts) : WrappingBackend(make_cpu_backend("auto", 1)), counts_(counts) {}
  void announce(int64_t step, std::span<const Seat>) override { marks.emplace(step, counts_); }

  std::map<int64_t, Counts> marks;

 private:
  const Counts& counts_;
};

/// Of the real loop's step 3, on a rank that does not write.
Counts counts_of_a_step(int ranks, std::vector<std::string> overrides, Config* config = nullptr) {
  const TemporaryFolder folder;
  TrainRequest request;
  request.config_path = LOCKSTEP_SOURCE_DIR "/tests/tiny.yaml";
  request.overrides = std::move(overrides);
  append(request.overrides, {"train.steps=4", "checkpoint.every=100", "data.holdout=0"});
  request.out = request.fleet = folder / "run";
  Counts step;
  run_on_threads(seats_for(ranks), [&](std::unique_ptr<Group> inner) {
    Counts counts;
    StepMarker backend(counts);
    const bool is_watched = inner->index() == 1;
    auto group = std::make_unique<CountingGroup>(std::move(inner), counts);
    RunPlan plan(request, *group, backend);
    train(plan, std::move(group), backend, "test");
    if (!is_watched) return;
    step = {backend.marks.at(4).messages - backend.marks.at(3).messages,
            backend.marks.at(4).tensors - backend.marks.at(3).tensors};
    if (config != nullptr) *config = plan.config;
  });
  return step;
}

TEST(Guards, TellARankNoMoreInALargeJobThanInASmallOne) {
  // Whether the first checkpoint is still being written adds a few words.
  constexpr int64_t kSlack = 64;
  for (const char* way : {"guard.shadow=1", "train.shard_ranks=2", "optimizer.shard=true"}) {
    const int64_t small = counts_of_a_step(4, {way, "train.microbatches=4"}).messages;
    EXPECT_LT(small, 512) << way;
    EXPECT_LE(counts_of_a_step(16, {way, "train.microbatches=64"}).messages, small + kSlack) << way;
  }
}

TEST(Footprint, ForetellsTheBytesThatARankSends) {
  for (const auto& [shards, ranks] : {std::pair{4, 4}, {2, 6}}) {
    Config config;
    const Counts counts = counts_of_a_step(ranks,
                                           {fmt::format("train.shard_ranks={}", shards), "train.microbatches=12",
                                            "model.width=192", "model.layers=3", "train.precision=bf16"},
                                           &config);
    const Footprint footprint(config, Sharding::among(ranks, 0, shards), ranks, false);
    EXPECT_NEAR(static_cast<double>(counts.tensors) / static_cast<double>(footprint.wire), 1, 0.03);
  }
}

}  // namespace
}  // namespace lockstep
