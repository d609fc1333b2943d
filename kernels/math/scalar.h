// The portable math on plain floats, and the orders in which sums are taken.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/ops/ops.h"

namespace lockstep::scalar {

inline float fma(float a, float b, float c) { return std::fma(a, b, c); }
inline float sqrt(float x) { return std::sqrt(x); }
inline float abs(float x) { return std::abs(x); }
inline bool is_nan(float x) { return std::isnan(x); }
inline float select(bool mask, float yes, float no) { return mask ? yes : no; }
inline float power_of_two(float shifted) {
  return std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + 127) << 23);
}

#define LOCKSTEP_LANEWISE inline
#include "kernels/math/lanewise-inl.h"

template <class T, size_t Count>
T add_by_halving(std::array<T, Count>& partials) {
  for (size_t half = Count / 2; half >= 1; half /= 2) {
    for (size_t i = 0; i < half; ++i) partials[i] += partials[i + half];
  }
  return partials[0];
}

template <class T, class Term>
T block_sum(int64_t first, int64_t count, const Term& term) {
  std::array<T, kPartials> partials{};
  for (int64_t i = 0; i < count; ++i) partials[i % kPartials] += term(first + i);
  return add_by_halving(partials);
}

/// Sums the results of blocks in the way the blocks were summed, level by level. Overwrites `results`.
template <class T>
T sum_of_blocks(T* results, int64_t count) {
  for (; count > 1; count = block_count(count)) {
    for (int64_t first = 0; first < count; first += kBlock) {
      results[first / kBlock] =
          block_sum<T>(first, std::min(kBlock, count - first), [&](int64_t i) { return results[i]; });
    }
  }
  return count == 0 ? T{0} : results[0];
}

/// The sum along a row of `term(0)` to `term(count - 1)`.
template <class T, class Term>
T row_sum(int64_t count, const Term& term) {
  if (count <= kBlock) return block_sum<T>(0, count, term);
  std::vector<T> results;
  for (int64_t first = 0; first < count; first += kBlock) {
    results.push_back(block_sum<T>(first, std::min(kBlock, count - first), term));
  }
  return sum_of_blocks(results.data(), std::ssize(results));
}

}  // namespace lockstep::scalar
