#include <random>

#include "kernels/math/scalar.h"
#include "kernels/numbers/digest.h"
#include "kernels/numbers/fixed_point.h"
#include "kernels/numbers/philox.h"
#include "kernels/numbers/portable.h"
#include "tests/support.h"

namespace lockstep {
namespace {

template <class T>
long double in_last_places(T ours, long double exact) {
  return std::abs(ours - exact) / std::ldexp(1.L, std::ilogb(exact) + 1 - std::numeric_limits<T>::digits);
}

/// The worst of `error` over floats up to `most` in size: every 1,009th, or all with LOCKSTEP_EXHAUSTIVE set.
template <class Measure>
double worst_over_floats(const char* name, float least, float most, const Measure& error) {
  const uint64_t stride = std::getenv("LOCKSTEP_EXHAUSTIVE") != nullptr ? 1 : 1009;
  double worst = 0;
  for (uint64_t bits = 0; bits <= 0xffffffff; bits += stride) {
    const auto x = std::bit_cast<float>(static_cast<uint32_t>(bits));
    if (x >= least && x <= most && std::abs(x) > 0x1p-30F) worst = std::max(worst, static_cast<double>(error(x)));
  }
  if (stride == 1) std::printf("%s: %.3g\n", name, worst);
  return worst;
}

TEST(PortableMath, StaysWithinItsDocumentedErrors) {
  const auto wide = [](float x) { return static_cast<double>(x); };
  EXPECT_LT(worst_over_floats("exp, ulp", -60, 88,
                              [&](float x) { return in_last_places(scalar::exp(x), std::exp(wide(x))); }),
            1);
  EXPECT_LT(worst_over_floats(
                "sigmoid, ulp", -60, 100,
                [&](float x) { return in_last_places(scalar::sigmoid(x).value, 1 / (1 + std::exp(-wide(x)))); }),
            3.5);
  EXPECT_LT(worst_over_floats(
                "tanh, absolute", -100, 100,
                [&](float x) { return std::abs(2 * wide(scalar::sigmoid(2 * x).value) - 1 - std::tanh(wide(x))); }),
            2e-7);
}

TEST(PortableMath, HostFunctionsStayWithinTheirDocumentedErrors) {
  const auto longer = [](float x) { return x * (1 + 0x1.23456789p-26); };
  const auto worst = [&](const char* name, float least, float most, double (*ours)(double),
                         long double (*exact)(long double), bool relative) {
    return worst_over_floats(name, least, most, [&](float f) {
      const double x = longer(f);
      return relative ? in_last_places(ours(x), exact(x)) : std::abs(ours(x) - exact(x));
    });
  };
  EXPECT_LT(worst("exp in FP64, ulp", -699, 708, portable::exp, expl, true), 1.5);
  EXPECT_LT(worst("log, ulp", 0, 3e38F, portable::log, logl, true), 2.5);
  EXPECT_LT(worst("sin, absolute", 0, 0x1p26F, portable::sin, sinl, false), 3e-16);
  EXPECT_LT(worst("cos, absolute", 0, 0x1p26F, portable::cos, cosl, false), 3e-16);
  EXPECT_NEAR(portable::log(1e-310), std::log(1e-310), 1e-12);
  EXPECT_NEAR(portable::sin(-2), std::sin(-2), 3e-16);
}

TEST(PortableMath, PassesNanOnAndAvoidsDenormals) {
  EXPECT_TRUE(std::isnan(scalar::exp(NAN)));
  EXPECT_TRUE(std::isnan(scalar::maximum(NAN, 1.F)) && std::isnan(scalar::maximum(1.F, NAN)));
  EXPECT_TRUE(std::isnan(scalar::Gelu()(NAN, 0.F, 0.F)));
  EXPECT_TRUE(std::isnan(scalar::unless_vanishing(NAN)));
  EXPECT_TRUE(std::isnan(portable::log(NAN)));
  EXPECT_EQ(scalar::exp(-61.F), 0);
  EXPECT_EQ(scalar::exp(-INFINITY), 0);
  EXPECT_EQ(scalar::exp(0.F), 1);
}

TEST(Storage, RoundsEveryMidpointToEven) {
  for (const auto& [narrow, widen, infinity] :
       {std::tuple{&to_bf16, &from_bf16, 0x7f80}, std::tuple{&to_fp16, &from_fp16, 0x7c00}}) {
    for (uint16_t bits = 0; bits + 1 < infinity; ++bits) {
      const auto middle = static_cast<float>((static_cast<double>(widen(bits)) + widen(bits + 1)) / 2);
      ASSERT_EQ(narrow(widen(bits)), bits);
      ASSERT_EQ(narrow(std::nextafter(middle, 0.F)), bits);
      ASSERT_EQ(narrow(-middle), 0x8000 | (bits + bits % 2));
      ASSERT_EQ(narrow(std::nextafter(middle, INFINITY)), bits + 1);
    }
    EXPECT_EQ(narrow(std::numeric_limits<float>::max()), infinity);
    EXPECT_TRUE(std::isnan(widen(narrow(std::bit_cast<float>(0xffffffff)))));
  }
  EXPECT_EQ(from_fp16(0x7bff), 65504);
  EXPECT_EQ(from_fp16(1), 0x1p-24F);
}

TEST(Philox, GivesTheKnownAnswersOfRandom123) {
  EXPECT_EQ(philox(0, 0, 0), (RandomWords{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox(~0ULL, ~0ULL, ~0ULL), (RandomWords{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
}

TEST(DropoutMask, KeepsTheMeanAndDiffersByRowSiteAndKey) {
  const auto row = [](uint64_t key, int64_t site, int64_t index) {
    std::vector<float> factors(100'000);
    DropoutMask(key, site, 0.25F).fill_row(index, std::ssize(factors), factors.data());
    return factors;
  };
  const std::vector<float> factors = row(1, 2, 3);
  EXPECT_NEAR(std::accumulate(factors.begin(), factors.end(), 0.0), 100'000, 700);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(factors, 0.F)), 25'000, 500);
  for (const auto& other : {row(9, 2, 3), row(1, 9, 3), row(1, 2, 9)}) EXPECT_NE(factors, other);
}

TEST(Digest, SeesSwapsPairedSignFlipsStuckBitsAndZeroedRuns) {
  std::mt19937 random(1);
  std::vector<float> values(512);
  for (float& value : values) value = static_cast<float>(random() % 8 + 1);
  const Digest original = digest_of(values, 0);
  // No two single-bit errors change a digest by equal or opposite amounts, so no pair of them cancels.
  std::set<Digest> changes;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const uint32_t bits = canonical_bits(values[i]);
    for (int bit = 0; bit < 32; ++bit) {
      const Digest change = digest_term(i, bits ^ 1U << bit) - digest_term(i, bits);
      ASSERT_TRUE(change != 0 && changes.insert(change).second && changes.insert(-change).second);
    }
  }
  for (size_t i = 0; i + 8 < values.size(); ++i) {
    std::vector<float> swapped = values;
    std::swap(swapped[i], swapped[i + 1]);
    EXPECT_EQ(digest_of(swapped, 0) == original, swapped == values);
    std::vector<float> zeroed = values;
    std::fill_n(&zeroed[i], 8, 0.F);
    EXPECT_NE(digest_of(zeroed, 0), original);
  }
  EXPECT_EQ(digest_of(std::span(values).first(100), 0) + digest_of(std::span(values).subspan(100), 100), original);
}

TEST(Checksum, DoesNotLetTopBitsOrPeriodicErrorsCancel) {
  const int64_t top = std::numeric_limits<int64_t>::min();
  for (int64_t i = 0; i < 20'000; ++i) {
    ASSERT_NE(checksum_weight(i), 0);
    ASSERT_TRUE(checksum_term(i, top) + checksum_term(i + 1, top) != 0);
    ASSERT_NE(checksum_weight(i) - checksum_weight(i + 32) - checksum_weight(i + 64) + checksum_weight(i + 96), 0);
  }
}

TEST(FixedPoint, RoundsToEvenAndLeavesRoomForEveryMicrobatch) {
  EXPECT_EQ(to_fixed_point(2.5F, 1), 2);
  EXPECT_EQ(to_fixed_point(-3.5F, 1), -4);
  EXPECT_EQ(fraction_bits(1), 40);
  EXPECT_EQ(fraction_bits(8192), 40);
  EXPECT_EQ(fraction_bits(8193), 39);
  for (const int64_t microbatches : {1, 8192, 8193, 1 << 20}) {
    const int64_t largest =
        to_fixed_point(std::nextafter(kGradientLimit, 0.F), fixed_point_unit(fraction_bits(microbatches)));
    EXPECT_TRUE(Int128{largest} * microbatches <= std::numeric_limits<int64_t>::max());
  }
  EXPECT_FALSE(in_gradient_range(NAN) || in_gradient_range(-1024));
}

}  // namespace
}  // namespace lockstep
