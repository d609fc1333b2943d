#include "kernels/math/tensor_core.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace lockstep {
namespace {

/// The exponents of zero and of what is not finite. Their sum, as of infinity times zero, still counts as not finite.
constexpr int kOfZero = -1000;
constexpr int kOfSpecial = 10000;
constexpr uint32_t kNan = 0x7fffffff;

/// For exponents that FP64 holds as normal numbers.
double two_to(int exponent) { return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52); }

/// With an infinity or a NaN among the terms, IEEE 754's sum has the block's result. No finite term overflows FP64.
float add_special(std::span<const Factor> a, std::span<const Factor> b, float c) {
  double sum = c;
  for (size_t k = 0; k < a.size(); ++k) sum += static_cast<double>(a[k].value) * b[k].value;
  return std::isnan(sum) ? std::bit_cast<float>(kNan) : static_cast<float>(sum);
}

/// Toward zero, but to infinity from 2^128 up. Subnormals are kept, and zero is +0.
float truncated(double exact) {
  const double size = std::abs(exact);
  float result = std::numeric_limits<float>::infinity();
  if (size < 0x1p128) {
    result = static_cast<float>(std::min<double>(size, std::numeric_limits<float>::max()));
    if (result > size) result = std::bit_cast<float>(std::bit_cast<uint32_t>(result) - 1);
  }
  return exact < 0 && result != 0 ? -result : result;
}

}  // namespace

Factor::Factor(Type type, float value) : value(value) {
  const int unbiased = static_cast<int>(std::bit_cast<uint32_t>(value) >> 23 & 0xff) - 127;
  exponent = value == 0 ? kOfZero : unbiased == 128 ? kOfSpecial : std::max(unbiased, type == Type::fp16 ? -14 : -126);
}

float add_block(const BlockRules& rules, std::span<const Factor> a, std::span<const Factor> b, float c) {
  // A product's exponent is not normalised: its significand may approach 4.
  int largest = std::max(rules.floor, Factor(Type::fp32, c).exponent);
  for (size_t k = 0; k < a.size(); ++k) largest = std::max(largest, a[k].exponent + b[k].exponent);
  if (largest > kOfSpecial / 2) return add_special(a, b, c);

  // In FP64 the products and the scaling are exact, so each term is changed only by its cast, which truncates.
  const double to_units = two_to(rules.kept_bits - largest);
  auto sum = static_cast<int64_t>(c * to_units);
  for (size_t k = 0; k < a.size(); ++k) sum += static_cast<int64_t>(a[k].value * to_units * b[k].value);
  return truncated(static_cast<double>(sum) * two_to(largest - rules.kept_bits));
}

float add_chain(const BlockRules& rules, std::span<const Factor> a, std::span<const Factor> b, float c) {
  for (size_t first = 0; first < a.size(); first += rules.length) {
    const size_t count = std::min<size_t>(rules.length, a.size() - first);
    c = add_block(rules, a.subspan(first, count), b.subspan(first, count), c);
    if (std::isnan(c)) break;  // No later block changes it.
  }
  return c;
}

}  // namespace lockstep
