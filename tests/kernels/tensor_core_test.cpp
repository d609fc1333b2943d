#include "kernels/math/tensor_core.h"

#include <random>

#include "kernels/cpu/cpu.h"
#include "kernels/math/scalar.h"
#include "kernels/ops/json.h"
#include "tests/kernels/op_cases.h"
#include "tests/support.h"

namespace lockstep {
namespace {

using Halves = std::vector<uint16_t>;

uint32_t dot(Math math, Type type, const Halves& a, const Halves& b, uint32_t c) {
  const auto factors = [&](const Halves& halves) {
    std::vector<Factor> all;
    for (const uint16_t& bits : halves)
      all.emplace_back(type, load_value(type, reinterpret_cast<const std::byte*>(&bits)));
    return all;
  };
  return std::bit_cast<uint32_t>(add_chain(block_rules(math), factors(a), factors(b), std::bit_cast<float>(c)));
}

/// Measured on GPUs by Faizan A. Khattak and Mantas Mikaitis, and by the San Francisco Tensor Company. A record is K
/// elements of a, K of b, c and the result.
TEST(TensorCoreBlock, ReproducesEveryMeasuredRecord) {
  const char* shared = std::getenv("LOCKSTEP_SHARED");
  const Path folder = (shared != nullptr ? Path(shared) : Path(LOCKSTEP_SOURCE_DIR "/../shared")) / "data/tensor-cores";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "needs the measurements in " << folder;
  int64_t records = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string name = file.path().filename();
    const bool is_bf16 = name.find("-bf16-") != std::string::npos;
    if (!is_bf16 && name.find("-fp16-") == std::string::npos) continue;
    // By the GPU, and not by K: a100, a2 and ada against h100, h200 and b200.
    const Math math = name.starts_with("a") ? Math::ampere : Math::hopper;
    const size_t count = std::stoi(name.substr(name.rfind("-k") + 2));
    const std::string bytes = read_all(file.path());
    int64_t wrong = 0;
    for (size_t at = 0; at < bytes.size(); at += 4 * count + 8, ++records) {
      Halves a(count), b(count);
      std::array<uint32_t, 2> ends{};
      std::memcpy(a.data(), &bytes[at], 2 * count);
      std::memcpy(b.data(), &bytes[at + 2 * count], 2 * count);
      std::memcpy(ends.data(), &bytes[at + 4 * count], 8);
      wrong += dot(math, is_bf16 ? Type::bf16 : Type::fp16, a, b, ends[0]) != ends[1] ? 1 : 0;
    }
    EXPECT_EQ(wrong, 0) << name;
  }
  EXPECT_GE(records, 50'014);
}

/// The bf16 bits of 2^n, and of its negative.
constexpr uint16_t two(int n) { return n >= -126 ? (n + 127) << 7 : 1 << (n + 133); }
constexpr uint16_t minus(uint16_t bits) { return bits ^ 0x8000; }
constexpr uint16_t kOne = two(0), kOneAndAHalf = 0x3fc0, kInfinity = 0x7f80, kNan = 0x7fc1;

Halves after_zeros(size_t count, Halves halves, uint16_t last) {
  halves.resize(count);
  halves.push_back(last);
  return halves;
}

/// Each follows from one rule, by hand, and most lie where no measured record does.
TEST(TensorCoreBlock, KeepsEachRule) {
  struct Rule {
    const char* name;
    Halves a, b;
    uint32_t c, hopper, ampere;
  };
  const std::vector<Rule> rules = {
      {"a NaN", {kNan, kOne}, {kOne, kOne}, 0, 0x7fffffff, 0x7fffffff},
      {"a NaN in c", {kOne}, {kOne}, 0xffc00000, 0x7fffffff, 0x7fffffff},
      {"infinity times zero", {kInfinity}, {0}, 0, 0x7fffffff, 0x7fffffff},
      {"opposite infinities", {kInfinity}, {kOne}, 0xff800000, 0x7fffffff, 0x7fffffff},
      {"an infinite term", {kInfinity, two(127)}, {minus(kOne), two(127)}, 0, 0xff800000, 0xff800000},
      {"products do not overflow", {two(127), two(127)}, {two(127), minus(two(127))}, 0, 0, 0},
      {"subnormal operands count", {two(-133)}, {two(127)}, 0, 0x3c800000, 0x3c800000},
      // The first product is 2^-6 with exponent 1, which cuts off the second.
      {"subnormals have the least normal exponent", {two(-133), two(-25)}, {two(127), kOne}, 0, 0x3c800000, 0x3c800000},
      // 2.25 has exponent 0.
      {"products are not normalised",
       {kOneAndAHalf, kOneAndAHalf, two(-25), two(-24)},
       {kOneAndAHalf, minus(kOneAndAHalf), kOne, kOne},
       0,
       0x33c00000,
       0x33800000},
      {"25 or 24 bits are kept",
       {kOne, kOne, two(-24), two(-25), two(-26)},
       {kOne, minus(kOne), kOne, kOne, kOne},
       0,
       0x33c00000,
       0x33800000},
      {"zeros do not raise the exponent", {0, two(-40)}, {two(100), kOne}, 0, 0x2b800000, 0x2b800000},
      {"c raises the exponent", Halves(8, two(-26)), Halves(8, kOne), 0x3f800000, 0x3f800000, 0x3f800000},
      {"c is truncated too", {two(4), two(4)}, {kOne, minus(kOne)}, 0x3f800007, 0x3f800004, 0x3f800000},
      {"terms are truncated toward zero", {minus(0x32c0)}, {kOne}, 0x3f800000, 0x3f800000, 0x3f800000},
      {"the floor", {two(-74), minus(two(-74))}, {two(-75), two(-84)}, 0, 0, 1},
      {"the floor is no lower", {two(-74), minus(two(-74))}, {two(-75), two(-85)}, 0, 1, 1},
      {"Ampere's floor is no higher", {two(-74), minus(two(-74))}, {two(-75), two(-82)}, 0, 0, 0},
      {"Ampere's floor is no lower", {two(-74), minus(two(-74))}, {two(-75), two(-83)}, 0, 0, 1},
      {"the sum has 33 bits", Halves(16, 0x3fff), Halves(16, 0x3fff), 0x3fffffff, 0x4283007f, 0x4283007f},
      {"the result is truncated", {minus(two(-24)), minus(two(-25))}, {kOne, kOne}, 0xbf800000, 0xbf800000, 0xbf800000},
      {"the result is truncated from a tie", {two(-24)}, {kOne}, 0x3f800001, 0x3f800001, 0x3f800001},
      {"subnormal results are kept", {two(-70)}, {two(-70)}, 1, 0x201, 0x201},
      {"just below 2^128", {two(103)}, {kOne}, 0x7f7fffff, 0x7f7fffff, 0x7f7fffff},
      {"2^128 is infinite", {two(104)}, {kOne}, 0x7f7fffff, 0x7f800000, 0x7f800000},
      {"zero is +0", {minus(0)}, {kOne}, 0x80000000, 0, 0},
      {"so is what vanishes", {minus(two(-75))}, {two(-76)}, 0, 0, 0},
      // Within the block of the ones, the small term is cut off.
      {"a block has 16 or 8 products", after_zeros(8, {kOne, kOne}, two(-30)),
       after_zeros(8, {kOne, minus(kOne)}, kOne), 0, 0, 0x30800000},
      {"Ampere's has no fewer", after_zeros(7, {kOne, kOne}, two(-30)), after_zeros(7, {kOne, minus(kOne)}, kOne), 0, 0,
       0},
      {"Hopper's has no fewer", after_zeros(15, {kOne, kOne}, two(-30)), after_zeros(15, {kOne, minus(kOne)}, kOne), 0,
       0, 0x30800000},
      {"nor more", after_zeros(16, {kOne, kOne}, two(-30)), after_zeros(16, {kOne, minus(kOne)}, kOne), 0, 0x30800000,
       0x30800000},
  };
  for (const Rule& rule : rules) {
    EXPECT_EQ(dot(Math::hopper, Type::bf16, rule.a, rule.b, rule.c), rule.hopper) << rule.name;
    EXPECT_EQ(dot(Math::ampere, Type::bf16, rule.a, rule.b, rule.c), rule.ampere) << rule.name;
  }
  // 2^-24 times 2^15 has fp16's least normal exponent plus 15, which cuts off c.
  EXPECT_EQ(dot(Math::hopper, Type::fp16, {1}, {0x7800}, 0x33000000), 0x3b000000U);
}

TEST(BlockMath, TunedBackEndsEqualTheReference) {
  std::vector<std::unique_ptr<Backend>> backends;
  for (const std::string& name : cpu_kernel_sets()) {
    for (const int threads : {1, 3}) {
      if (name != "reference") backends.push_back(make_cpu_backend(name, threads));
    }
  }
  if (backends.empty()) GTEST_SKIP() << "this machine runs only the reference back end";
  for (const Math math : {Math::hopper, Math::ampere}) {
    for_each_block_case(math, 1, 24, 130, [&](Case& posed) {
      Case stored(posed.data());
      for (const auto& backend : backends) {
        if (const auto mismatch = stored.check(*backend))
          ADD_FAILURE() << backend->name() << ": " << describe(*mismatch);
      }
    });
  }
}

TEST(BlockMath, AProductRoundsBeforeItsResidualAndAddsItsChainsInOrder) {
  for (const std::string& name : cpu_kernel_sets()) {
    const auto backend = make_cpu_backend(name, 1);
    Buffers buffers;
    const auto bf16 = [&](int64_t rows, int64_t columns) { return buffers.add(Type::bf16, rows, columns); };
    const Product twice{.out = bf16(1, 1),
                        .a = bf16(1, 1),
                        .b = bf16(1, 1),
                        .bias = bf16(1, 1),
                        .residual = bf16(1, 1),
                        .math = Math::hopper};
    const Product chains{
        .out = buffers.add(Type::fp32, 1, 1), .a = bf16(1, 48), .b = bf16(48, 1), .math = Math::hopper, .chain = 16};
    buffers.allocate(*backend);
    for (const auto& [tensor, value] :
         {std::pair{twice.a, 1.F}, {twice.b, 1.F}, {twice.bias, 0x1p-9F}, {twice.residual, -1.F}})
      backend->write_rounded(tensor, std::vector{value});
    // One chain would truncate both small terms away, and another order would round them to 2^-23 in all.
    std::vector<float> terms(48);
    terms[0] = 1;
    terms[16] = terms[32] = 0x1.4p-24F;
    backend->write_rounded(chains.a, terms);
    backend->write_rounded(chains.b, std::vector(48, 1.F));
    backend->run({"product", twice});
    backend->run({"product", chains});
    EXPECT_EQ(backend->read_widened(twice.out)[0], 0) << name;
    EXPECT_EQ(backend->read_widened(chains.out)[0], 1 + 0x1p-22F) << name;
  }
}

TEST(BlockMath, TheSoftmaxWeightIsCloseToItsPowerOfTwo) {
  EXPECT_EQ(scalar::softmax_weight(3.F, 3.F, 0.18F), 1);
  EXPECT_EQ(scalar::softmax_weight(-scalar::kInfinity, 3.F, 0.18F), 0);
  EXPECT_TRUE(std::isnan(scalar::softmax_weight(NAN, 3.F, 0.18F)));
  for (int i = 0; i < 330'000; ++i) {
    const float score = static_cast<float>(i) * -0.001F;
    ASSERT_NEAR(scalar::softmax_weight(score, 0.F, 0.18F) / std::exp2(static_cast<double>(score) * 0.18F), 1, 1.1e-4);
  }
}

TEST(BlockMath, AStoredOpThatItsKernelsCannotRunIsRefused) {
  std::string stored;
  for_each_block_case(Math::ampere, 1, 1, 20, [&](Case& posed) {
    if (posed.data().op.find("attention_backward") != std::string::npos) stored = posed.data().op;
  });
  const auto refuses = [&](const std::string& from, const std::string& to, const std::string& message) {
    std::string text = stored;
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
      text.replace(at, from.size(), to);
    Buffers buffers;
    return fails_with(Exit::bad_input, message, [&] { op_from(parse_json(text, "op"), buffers); });
  };
  EXPECT_TRUE(refuses("ampere/", "volta/", "no op of kind 'volta/attention_backward'"));
  EXPECT_TRUE(refuses("\"key_block\":", "\"key_block\":-", "has key_block -"));
}

}  // namespace
}  // namespace lockstep
