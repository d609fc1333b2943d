#include "trainer/step/abft.h"

#include <cmath>

#include "kernels/math/tensor_core.h"

namespace lockstep {
namespace {

/// FP32's unit roundoff, and the error of one rounding among the denormals.
constexpr double kRoundoff = 0x1p-24;
constexpr double kUnderflow = 0x1p-150;
/// By Azuma's inequality, a row of a healthy product passes this many deviations with a chance of 2.5e-14.
constexpr double kDeviations = 8;

struct Moments {
  double sum;
  double squares;
};

/// How many of FP32's roundoffs of a row's size its checksum may miss by.
double roundoffs_allowed(const ProductCheck& check) {
  const double rounded = kDeviations * std::sqrt(static_cast<double>(check.depth + 2));
  if (!is_block_math(check.math)) return rounded;
  // Truncation errs toward zero, so its errors need not cancel, and this is their worst case: each term of each block
  // loses a kept bit, and each block's result its last place.
  const BlockRules rules = block_rules(check.math);
  const double each = std::ldexp(rules.length + 1, 24 - rules.kept_bits) + 2;
  const auto blocks = static_cast<double>(divide_up(check.depth, rules.length));
  return rounded + each * blocks * std::sqrt(static_cast<double>(check.columns));
}

}  // namespace

std::optional<std::string> judge_product(const ProductCheck& check, Backend& backend) {
  if (check.digests) {
    const auto digests = backend.read_values<uint64_t>(check.digests);
    if (digests[0] != digests[1]) return "what it stored is not its FP32 sums, rounded";
  }
  double b_squares = 0;
  for (const Moments& row : backend.read_values<Moments>(check.b)) b_squares += row.squares;
  const auto a = backend.read_values<Moments>(check.a);
  const auto sums = backend.read_values<Moments>(check.sums);
  std::vector<std::vector<Moments>> addends;
  addends.reserve(check.addends.size());
  for (const Tensor& addend : check.addends) addends.push_back(backend.read_values<Moments>(addend));

  const double roundoffs = roundoffs_allowed(check);
  for (size_t row = 0; row < sums.size(); ++row) {
    double expected = a[row].sum;
    // Bounds the norm of this row's running sums at every k.
    double size = std::sqrt(a[row].squares * b_squares);
    for (const std::vector<Moments>& addend : addends) {
      const Moments& own = addend[row % addend.size()];
      expected += own.sum;
      size += std::sqrt(own.squares);
    }
    // With inputs that are not finite there is nothing to check, and the range guard speaks.
    if (!std::isfinite(expected + size)) continue;
    const double bound = roundoffs * (kRoundoff * size + kUnderflow * 0x1p12);
    if (const double error = std::abs(sums[row].sum - expected); !(error <= bound))
      return fmt::format("row {} misses its checksum by {:.3g}, and rounding explains {:.3g}", row, error, bound);
  }
  return std::nullopt;
}

}  // namespace lockstep
