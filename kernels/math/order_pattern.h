// Operands of a product whose result shows the order in which it was summed.
//
// Integers add up alike in any order, and random values hide a wrong order in their rounding to 16 bits. So in every
// second row the products cancel in pairs, at shuffled k and over 12 binades, and all that is left is what the blocks
// truncated. The other rows have full results, which show where a bias is added and how often it is rounded.
#pragma once

#include <vector>

#include "kernels/ops/ops.h"

namespace lockstep {

struct OrderPattern {
  /// Primes, so that a repeated pattern lies differently in each tile.
  static constexpr int64_t kRows = 17, kColumns = 19;

  struct Values {
    int64_t rows, columns;
    std::vector<float> values = std::vector<float>(rows * columns);

    float& operator()(int64_t row, int64_t column) { return values[row * columns + column]; }
    float operator()(int64_t row, int64_t column) const { return values[row * columns + column]; }
  };

  /// All values but those of `earlier` are exact in `type`.
  OrderPattern(Type type, int64_t depth);

  /// Of a b as one chain, plus what is asked for, rounded to `out`.
  std::vector<float> answers(Math math, Type out, bool with_earlier, bool with_bias) const;

  Type type;
  Values a, b, bias, earlier;
};

}  // namespace lockstep
