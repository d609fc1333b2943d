#include "trainer/inference/sampling.h"

#include <algorithm>
#include <numeric>

#include "kernels/numbers/philox.h"
#include "kernels/numbers/portable.h"

namespace lockstep {

bool are_finite(std::span<const float> values) {
  // Only an exponent of all ones carries into the sign.
  uint32_t carries = 0;
  for (const float value : values) carries |= (std::bit_cast<uint32_t>(value) & 0x7f800000) + 0x00800000;
  return carries >> 31 == 0;
}

int32_t draw_token(std::span<const float> logits, const Sampling& sampling, int64_t index) {
  const auto likeliest = std::ranges::max_element(logits);
  if (sampling.temperature == 0 || sampling.top_k == 1) return static_cast<int32_t>(likeliest - logits.begin());
  std::vector<int32_t> tokens(logits.size());
  std::iota(tokens.begin(), tokens.end(), 0);
  if (sampling.top_k > 0 && sampling.top_k < std::ssize(tokens)) {
    const auto likelier = [&](int32_t a, int32_t b) { return logits[a] != logits[b] ? logits[a] > logits[b] : a < b; };
    std::partial_sort(tokens.begin(), tokens.begin() + sampling.top_k, tokens.end(), likelier);
    tokens.resize(sampling.top_k);
  }
  const double largest = *likeliest;
  std::vector<double> cumulative;
  cumulative.reserve(tokens.size());
  double total = 0;
  for (const int32_t token : tokens)
    cumulative.push_back(total += portable::exp((logits[token] - largest) / sampling.temperature));
  const double drawn = total * unit_interval(random_bits(sampling.seed, Purpose::sampling, 0, index)[0]);
  return tokens[std::upper_bound(cumulative.begin(), cumulative.end() - 1, drawn) - cumulative.begin()];
}

}  // namespace lockstep
