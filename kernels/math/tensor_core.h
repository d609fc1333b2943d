// A tensor core's arithmetic, to the bit. NVIDIA does not specify it; docs/numerics.md has the rules, and credits those
// who measured them.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/ops/ops.h"

namespace lockstep {

/// A block adds `length` products and an FP32 accumulator in one operation.
struct BlockRules {
  int length;
  /// Each term is truncated this many bits below the largest exponent.
  int kept_bits;
  /// The largest exponent is never taken as less.
  int floor;
};

constexpr BlockRules kHopperBlocks{16, 25, -133};
constexpr BlockRules kAmpereBlocks{8, 24, -132};

constexpr BlockRules block_rules(Math math) { return math == Math::ampere ? kAmpereBlocks : kHopperBlocks; }

/// An operand as a block sees it.
struct Factor {
  Factor() = default;
  /// `value` must be one that `type` holds exactly.
  Factor(Type type, float value);

  float value = 0;
  /// A subnormal has the least normal exponent of its type. Zeros, infinities and NaNs have one far outside the range.
  int exponent = 0;
};

/// One block: `c` plus the products of at most `rules.length` pairs.
float add_block(const BlockRules& rules, std::span<const Factor> a, std::span<const Factor> b, float c);

/// The blocks of a dot product in ascending order, from `c`.
float add_chain(const BlockRules& rules, std::span<const Factor> a, std::span<const Factor> b, float c = 0);

}  // namespace lockstep
