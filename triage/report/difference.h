// How one tensor differs from what it should be: the elements, their bits, and the pattern in them.
#pragma once

#include "kernels/ops/tensor.h"
#include "kernels/support/bytes.h"
#include "kernels/support/value.h"

namespace lockstep {

struct WrongElement {
  /// In the whole logical tensor, row by row.
  int64_t index = 0;
  uint64_t expected = 0;
  uint64_t observed = 0;
  auto fields() { return std::tie(index, expected, observed); }
};

struct Difference {
  static constexpr int64_t kMostElements = 4096;

  /// The operand's name.
  std::string output;
  Type type = Type::fp32;
  int64_t columns = 1;
  int64_t count = 0;
  /// The first of them.
  std::vector<WrongElement> elements{};
  /// Every bit that is wrong in any.
  uint64_t mask = 0;
  /// What happened to the values: "one bit", "stuck bit", "zeroed run", "not finite" or "several bits".
  std::string effect{};
  /// If the wrong elements recur every `period` elements, their places within it.
  int64_t period = 0;
  std::vector<int64_t> lanes{};

  std::string pattern() const { return period > 0 ? "periodic lanes" : effect; }
  /// If there is only one.
  std::optional<int> bit() const;
  auto fields() { return std::tie(output, type, columns, count, elements, mask, effect, period, lanes); }
};

/// Both are dense copies of `view`, whose first element is number `first` of the logical tensor. All NaNs are equal.
std::optional<Difference> difference_of(const std::string& output, const Tensor& view, int64_t first,
                                        const Bytes& expected, const Bytes& observed);

/// Such as 0x3f800000, as wide as the type.
std::string bits_text(Type type, uint64_t bits);
std::string value_text(Type type, uint64_t bits);
Value to_value(const Difference& difference);
/// One line.
std::string describe(const Difference& difference);

}  // namespace lockstep
