// What any GPU must pass. It is built twice: for a real one, where tools/gpu-check.sh runs it, and for the emulator.
#include <numeric>

#include "kernels/cpu/cpu.h"
#include "kernels/cuda/cuda.h"
#include "tests/kernels/op_cases.h"
#include "tests/trainer/pinned.h"
#include "trainer/self_test.h"

namespace lockstep {
namespace {

class OnAGpu : public testing::Test {
 protected:
  void SetUp() override {
    const GpuSurvey survey = survey_gpus();
    if (survey.gpus.empty()) GTEST_SKIP() << "there is no GPU: " << survey.problem;
    backend = make_cuda_backend(survey.gpus.front(), 600);
  }
  std::unique_ptr<Backend> backend;
};

TEST_F(OnAGpu, EveryOpEqualsTheReference) {
  for_each_op_case(3, 24, 150, [&](Case& posed) {
    if (const auto mismatch = posed.check(*backend)) ADD_FAILURE() << describe(*mismatch);
  });
}

TEST_F(OnAGpu, EveryRecipeEndsOnItsPinnedDigest) {
  for (const Pinned& pinned : kPinned)
    EXPECT_EQ(final_state(pinned.config(), *backend), pinned.state) << pinned.family << " " << pinned.precision;
}

TEST_F(OnAGpu, TheSelfTestPassesInBothKindsOfMath) {
  for (const char* precision : {"train.precision=fp32", "train.precision=bf16", "train.precision=fp16"}) {
    const auto mismatch = self_test(*backend, tiny_config({precision, "model.layers=1", "train.math=tensor-core"}));
    EXPECT_FALSE(mismatch) << describe(*mismatch);
  }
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
