#include "kernels/math/order_pattern.h"

#include <cmath>
#include <numeric>

#include "kernels/math/tensor_core.h"
#include "kernels/numbers/philox.h"

namespace lockstep {

OrderPattern::OrderPattern(Type type, int64_t depth)
    : type(type), a{kRows, depth}, b{depth, kColumns}, bias{1, kColumns}, earlier{kRows, kColumns} {
  int64_t draws = 0;
  const auto random = [&] { return random_bits(0, Purpose::testing, 0, draws++)[0]; };
  // From 2^least to 2^(least + 6).
  const auto value = [&](Type of, int least) {
    const uint64_t bits = random();
    const auto size =
        std::ldexp(static_cast<float>(1 + unit_interval(bits)), least + static_cast<int>(bits % 1024 % 6));
    return rounded_to(of, (bits & 1024) != 0 ? -size : size);
  };
  for (Values* operand : {&a, &b}) {
    for (float& element : operand->values) element = value(type, -2);
  }
  std::vector<int64_t> shuffled(depth);
  std::iota(shuffled.begin(), shuffled.end(), 0);
  for (int64_t k = depth - 1; k > 0; --k) std::swap(shuffled[k], shuffled[random() % (k + 1)]);
  for (int64_t n = 0; n + 1 < depth; n += 2) {
    for (int64_t r = 0; r < kRows; r += 2) a(r, shuffled[n + 1]) = a(r, shuffled[n]);
    for (int64_t c = 0; c < kColumns; ++c) b(shuffled[n + 1], c) = -b(shuffled[n], c);
  }
  // Half are about as large as what the cancelling rows leave, and half as the other rows' results.
  for (int64_t c = 0; c < kColumns; ++c) {
    bias(0, c) = value(type, c % 2 == 0 ? -18 : 3);
    for (int64_t r = 0; r < kRows; ++r) earlier(r, c) = value(Type::fp32, c % 2 == 0 ? -18 : 3);
  }
}

std::vector<float> OrderPattern::answers(Math math, Type out, bool with_earlier, bool with_bias) const {
  const int64_t depth = a.columns;
  std::vector<Factor> left, right(depth);
  left.reserve(a.values.size());
  for (const float element : a.values) left.emplace_back(type, element);
  Values result{kRows, kColumns};
  for (int64_t c = 0; c < kColumns; ++c) {
    for (int64_t k = 0; k < depth; ++k) right[k] = {type, b(k, c)};
    for (int64_t r = 0; r < kRows; ++r) {
      float sum = add_chain(block_rules(math), std::span(left).subspan(r * depth, depth), right);
      if (with_earlier) sum += earlier(r, c);
      result(r, c) = rounded_to(out, with_bias ? sum + bias(0, c) : sum);
    }
  }
  return result.values;
}

}  // namespace lockstep
