#include <cfenv>
#include <cmath>

#include "kernels/cpu/cpu.h"
#include "kernels/numbers/fixed_point.h"
#include "tests/kernels/op_cases.h"
#include "tests/support.h"

namespace lockstep {
namespace {

TEST(TunedBackends, EqualTheReferenceOnEveryOpTargetAndThreadCount) {
  std::vector<std::unique_ptr<Backend>> backends;
  for (const std::string& name : cpu_kernel_sets()) {
    for (const int threads : {1, 2, 3}) {
      if (name != "reference") backends.push_back(make_cpu_backend(name, threads));
    }
  }
  if (backends.empty()) GTEST_SKIP() << "this machine runs only the reference back end";
  for_each_op_case(1, 72, 130, [&](Case& posed) {
    for (const auto& backend : backends) {
      if (const auto mismatch = posed.check(*backend)) ADD_FAILURE() << backend->name() << ": " << describe(*mismatch);
    }
  });
}

TEST(TunedBackends, IgnoreTheCallersRoundingMode) {
  const auto backend = make_cpu_backend("auto", 2);
  for_each_op_case(2, 3, 60, [&](Case& posed) {
    std::fesetround(FE_UPWARD);
    EXPECT_FALSE(posed.check(*backend));
    std::fesetround(FE_TONEAREST);
  });
}

TEST(Product, IsOneFusedChainInAscendingOrder) {
  for (const std::string& name : cpu_kernel_sets()) {
    const auto backend = make_cpu_backend(name, 1);
    Buffers buffers;
    const Product op{buffers.add(Type::fp32, 2, 1), buffers.add(Type::fp32, 2, 3), buffers.add(Type::fp32, 3, 1)};
    buffers.allocate(*backend);
    // Row 0 keeps its 2^-24 only if the product is not rounded, and row 1 loses its 1 only in this order.
    const float near_one = 1 + 0x1p-12F;
    backend->write_values<float>(op.a, {-1 - 0x1p-11F, near_one, 0, 1, 0x1p30F, -0x1p30F});
    backend->write_values<float>(op.b, {1, near_one, near_one});
    backend->run({"product", op});
    EXPECT_EQ(backend->read_values<float>(op.out), (std::vector<float>{0x1p-24F, 0})) << name;
  }
}

/// The norm that the fixed-point pass finds in `head`, followed by `count` copies of `rest`.
double gradient_norm(Backend& backend, Type type, float head, float rest, int64_t count) {
  Buffers buffers;
  const Accumulate op{buffers.add_structs<Tally>(),
                      buffers.add(Type::int64, 1, count + 1),
                      buffers.add(type, 1, count + 1),
                      buffers.add_structs<MicrobatchScalars>(),
                      0,
                      40};
  buffers.allocate(backend);
  Bytes bytes(2 * (count + 1));
  for (int64_t i = 0; i <= count; ++i) store_value(type, &bytes[2 * i], i == 0 ? head : rest);
  backend.write(op.gradient, bytes);
  backend.write_value(op.scalars, MicrobatchScalars());
  backend.run({"round", op});
  return std::sqrt(backend.read_values<Tally>(op.tally)[0].squares);
}

TEST(GradientNorm, IsRightWhereNarrowAccumulatorsFail) {
  for (const std::string& name : cpu_kernel_sets()) {
    const auto backend = make_cpu_backend(name, 2);
    const auto error = [&](Type type, float head, float rest, int64_t count) {
      const long double exact = std::sqrt(1.L * head * head + 1.L * rest * rest * static_cast<long double>(count));
      return static_cast<double>(std::abs(gradient_norm(*backend, type, head, rest, count) / exact - 1));
    };
    EXPECT_LT(error(Type::fp16, 1, 1, 99'999), 1e-12) << name;
    EXPECT_LT(error(Type::fp16, 8, 0x1p-10F, 4'000'000), 1e-12) << name;
    EXPECT_LT(error(Type::bf16, 8, 0x1p-10F, 4'000'000), 1e-12) << name;
    EXPECT_LT(error(Type::bf16, 0x1.8p100F, 0x1p98F, 1000), 1e-12) << name;
  }
}

TEST(MemoryPlan, SharesMemoryOnlyBetweenTemporariesThatDoNotMeet) {
  OpList list;
  std::vector<Tensor> chain;
  chain.reserve(10);
  for (int i = 0; i < 10; ++i) chain.push_back(list.temporaries.add(Type::fp32, 1, 1024));
  for (int i = 1; i < 10; ++i)
    list.add("map", Map{.out = chain[i], .a = chain[i - 1], .b = i == 9 ? chain[0] : Tensor()});
  const MemoryPlan plan = plan_memory(list);
  EXPECT_EQ(plan.bytes, 3 * 4096);
  for (int i = 1; i < 10; ++i) {
    EXPECT_NE(plan.offsets[i], plan.offsets[i - 1]);
    EXPECT_NE(plan.offsets[i], plan.offsets[0]);
  }
}

}  // namespace
}  // namespace lockstep
