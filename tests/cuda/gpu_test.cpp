// What any GPU must pass. It is built twice: for a real one, where tools/gpu-check.sh runs it, and for the emulator.
#include <numeric>
#include <random>

#include "kernels/collectives/threads.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cuda/cuda.h"
#include "kernels/reference/reference.h"
#include "tests/kernels/op_cases.h"
#include "tests/trainer/pinned.h"
#include "trainer/step/known_answers.h"
#include "trainer/step/known_blocks.h"

namespace lockstep {
namespace {

class OnAGpu : public testing::Test {
 protected:
  void SetUp() override {
    const GpuSurvey survey = survey_gpus();
    if (survey.gpus.empty()) GTEST_SKIP() << "there is no GPU: " << survey.problem;
    backend = make_cuda_backend(survey.gpus.front(), 600);
  }
  Math own_math() const { return test_blocks(*backend, Math::ampere) ? Math::hopper : Math::ampere; }
  bool is_emulated() const { return backend->name().starts_with("emulated"); }

  std::unique_ptr<Backend> backend;
};

TEST_F(OnAGpu, EveryOpEqualsTheReference) {
  for_each_op_case(3, 24, 150, [&](Case& posed) {
    if (const auto mismatch = posed.check(*backend)) ADD_FAILURE() << describe(*mismatch);
  });
}

TEST_F(OnAGpu, ProductsAndAttentionInItsBlocksEqualTheReference) {
  for_each_block_case(own_math(), 5, 12, 150, [&](Case& posed) {
    if (const auto mismatch = posed.check(*backend)) ADD_FAILURE() << describe(*mismatch);
  });
}

/// The published records that the model was made from have few overflows, subnormals and NaNs.
TEST_F(OnAGpu, ItsBlocksEqualTheModelOnRandomBits) {
  const Math math = own_math();
  ReferenceBackend reference;
  std::mt19937 random(1);
  for (int round = 0; round < (is_emulated() ? 40 : 2000); ++round) {
    const Type type = round % 2 == 0 ? Type::bf16 : Type::fp16;
    Buffers buffers;
    const Tensor a = buffers.add(type, 32, round % 4 < 2 ? 16 : 48), b = buffers.add(type, a.columns, 32);
    const Product product{.out = buffers.add(Type::fp32, 32, 32), .a = a, .b = b, .math = math};
    buffers.allocate(reference);
    for (const Tensor& operand : {a, b}) {
      // Some of the exponent's high bits are the same throughout, so that every range of sizes gets its turn.
      const uint32_t held = random() % 4 == 0 ? 0 : 0x7fff & 0x7fff << (9 + random() % 6), common = random();
      std::generate_n(operand.at<uint16_t>(), operand.size(), [&] { return (random() & ~held) | (common & held); });
    }
    const auto mismatch = Case(reference, {"random bits", product}).check(*backend);
    EXPECT_FALSE(mismatch) << name_of(type) << ", round " << round << ": " << describe(*mismatch);
  }
}

/// With a thread for each GPU. The emulator has one GPU for each process, and other tests start several of those.
TEST_F(OnAGpu, SumsAndTransfersOverNcclAreExact) {
  constexpr int64_t kShard = 100'000;
  const std::vector<Gpu> gpus = survey_gpus().gpus;
  const int members = is_emulated() ? 1 : static_cast<int>(gpus.size());
  std::vector<Seat> seats(members);
  for (int rank = 0; rank < members; ++rank) seats[rank] = {rank, {fmt::format("here/gpu{}", rank)}};
  run_on_threads(seats, [&](std::unique_ptr<Group> hosts) {
    const auto own = make_cuda_backend(gpus[hosts->index()], 60);
    const auto group = with_nccl(std::move(hosts), 60, true);
    Buffers buffers;
    const Tensor values = buffers.add(Type::int64, 1, members * kShard);
    const Tensor arrived = buffers.add(Type::int64, 1, members * kShard);
    buffers.allocate(*own);
    const auto times = [&](int64_t factor) {
      std::vector<int64_t> multiples(values.size());
      for (int64_t i = 0; i < values.size(); ++i) multiples[i] = factor * (i << 30 | 1);
      return multiples;
    };
    own->write_values(values, times(group->index() + 1));
    group->start_sum(*own, values);
    group->finish();
    EXPECT_TRUE(own->read_values<int64_t>(values) == times(members * (members + 1) / 2));
    own->write_values(values, times(group->index() + 1));
    group->sum_shards(*own, values);
    group->gather_shards(*own, values);
    EXPECT_TRUE(own->read_values<int64_t>(values) == times(members * (members + 1) / 2));

    // Each member's part of its own values goes to all, first as a broadcast and then to one at a time.
    for (const int64_t factor : {3, 5}) {
      own->write_values(values, times(factor));
      std::vector<Transfer> transfers;
      for (int from = 0; from < members; ++from) {
        const auto part = [&](const Tensor& tensor) { return tensor.column_range(from * kShard, kShard); };
        for (int to = 0; to < (factor == 3 ? 1 : members); ++to)
          transfers.push_back({from, factor == 3 ? Transfer::kEveryone : to, part(values), part(arrived)});
      }
      group->start_transfers(*own, transfers);
      group->finish();
      EXPECT_TRUE(own->read_values<int64_t>(arrived) == times(factor));
    }
  });
}

TEST_F(OnAGpu, EveryRecipeEndsOnItsPinnedDigest) {
  const Math math = own_math();
  for (const Pinned& pinned : all_pinned()) {
    if (pinned.math != "portable" && pinned.math != name_of(math)) continue;
    EXPECT_EQ(final_state(pinned.config(), *backend), pinned.state)
        << pinned.family << " " << pinned.precision << " " << pinned.math;
  }
}

TEST_F(OnAGpu, TheSelfTestPassesInBothKindsOfMath) {
  for (const char* precision : {"train.precision=fp32", "train.precision=bf16", "train.precision=fp16"}) {
    const auto mismatch = self_test(*backend, tiny_config({precision, "model.layers=1", "train.math=tensor-core"}));
    EXPECT_FALSE(mismatch) << describe(*mismatch);
  }
}

TEST_F(OnAGpu, SamplesThatRideOnTheFixedPointPassEqualTheCpus) {
  const Config config = tiny_config({"train.precision=bf16", "model.layers=1"});
  const Dataset data(config);
  const auto samples_on = [&](Backend& device) {
    const auto alone = solo_group({});
    Stepper stepper(config, device, data);
    stepper.restore(initial_state(config));
    stepper.attempt(*alone, 1, deal(1, alone->seats()), {.guards = true});
    return device.read_values<float>(stepper.ops().instruments.samples);
  };
  const std::vector<float> right = samples_on(*make_cpu_backend("auto", 1));
  EXPECT_LT(std::ranges::count(right, 0.F), std::ssize(right));
  EXPECT_TRUE(samples_on(*backend) == right);
}

TEST_F(OnAGpu, ALargeReadComesBackWhole) {
  Buffers buffers;
  const Tensor tensor = buffers.add(Type::int32, 1, 5'000'001);
  buffers.allocate(*backend);
  std::vector<int32_t> values(tensor.size());
  std::iota(values.begin(), values.end(), 0);
  backend->write_values(tensor, values);
  EXPECT_TRUE(backend->read_values<int32_t>(tensor) == values);
}

TEST_F(OnAGpu, TensorCoreGradientsRepeatAndTrackThePortableOnes) {
  for (const Pinned& pinned : kPinned) {
    // Long enough for two blocks of queries, and in two chunks of the head.
    std::vector<std::string> overrides = {"optimizer.beta1=0", "model.context=136", "model.layers=1",
                                          "train.microbatches=1", "train.head_chunk=150"};
    const std::vector<float> portable = first_gradient(pinned.config(overrides), *make_cpu_backend("auto", 1));
    overrides.emplace_back("train.math=tensor-core");
    const Config config = pinned.config(overrides);
    const std::vector<float> gradient = first_gradient(config, *backend);
    EXPECT_TRUE(gradient == first_gradient(config, *backend));
    expect_close(config, gradient, portable, pinned.precision == "fp32" ? 1e-4 : 0.05);
  }
}

}  // namespace
}  // namespace lockstep
