// Gradients are summed as 64-bit integers, because integer addition gives the same result in any order.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace lockstep {

/// A gradient element of this size or more is out of range.
constexpr float kGradientLimit = 1024;
/// Adding this to a double below 2^51 rounds it to an integer, which then stands in the low bits.
constexpr double kRoundingShift = 0x1.8p52;

/// As many as leave room to add `microbatches` values below the limit.
constexpr int fraction_bits(int64_t microbatches) {
  return std::min(40, 53 - static_cast<int>(std::bit_width(static_cast<uint64_t>(microbatches - 1))));
}

constexpr double fixed_point_unit(int fraction_bits) { return static_cast<double>(int64_t{1} << fraction_bits); }

constexpr bool in_gradient_range(float x) { return x < kGradientLimit && x > -kGradientLimit; }

/// Rounds to nearest, ties to even. `x` must be in range.
constexpr int64_t to_fixed_point(float x, double unit) {
  return std::bit_cast<int64_t>(x * unit + kRoundingShift) - std::bit_cast<int64_t>(kRoundingShift);
}

/// Wraps instead of overflowing, since a fault can leave any value in an accumulator.
constexpr int64_t wrapping_add(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

}  // namespace lockstep
