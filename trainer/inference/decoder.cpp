#include "trainer/inference/decoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/numbers/philox.h"
#include "kernels/numbers/portable.h"

namespace lockstep {

Decoder::Decoder(const Config& config, Backend& backend, const Tensor& weights, int64_t capacity)
    : model_(config.model),
      backend_(backend),
      capacity_(std::min(capacity, model_.positions)),
      inputs_{.weights = weights,
              .tokens = buffers_.add(Type::int32, capacity_, 1),
              .angles = model_.rotates() ? buffers_.add(Type::fp32, capacity_, model_.head_size) : Tensor(),
              .arithmetic = config.inference_arithmetic()},
      cache_(buffers_.add(weights.type, model_.layers * capacity_, 2 * model_.key_width())),
      logits_(buffers_.add(weights.type, 1, model_.vocab)) {
  buffers_.allocate(backend);
  if (inputs_.angles) backend.write_values(inputs_.angles, rope_angles(model_, capacity_));
}

std::vector<float> Decoder::feed(std::span<const int32_t> tokens) {
  int64_t first_position = std::ssize(held_);
  held_.insert(held_.end(), tokens.begin(), tokens.end());
  if (std::ssize(held_) > capacity_) {
    held_.erase(held_.begin(), held_.end() - std::clamp(std::ssize(tokens), (capacity_ + 1) / 2, capacity_));
    first_position = 0;
  }
  ModelInputs inputs = inputs_;
  inputs.tokens = inputs_.tokens.row_range(0, std::ssize(held_) - first_position);
  backend_.write(inputs.tokens, std::as_bytes(std::span(held_).subspan(first_position)));
  const Program program(backend_, decoding_ops(model_, inputs, cache_, first_position, logits_));
  program.run();
  return backend_.read_widened(logits_);
}

int32_t draw_token(const std::vector<float>& logits, const Sampling& sampling, int64_t index) {
  if (!std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); })) {
    fail(Exit::failed, "the logits for token {} of the sample are not finite", index);
  }
  std::vector<int32_t> tokens(logits.size());
  std::iota(tokens.begin(), tokens.end(), 0);
  const int64_t allowed = sampling.temperature == 0 ? 1 : sampling.top_k;
  if (allowed > 0 && allowed < std::ssize(tokens)) {
    const auto likelier = [&](int32_t a, int32_t b) { return logits[a] != logits[b] ? logits[a] > logits[b] : a < b; };
    std::partial_sort(tokens.begin(), tokens.begin() + allowed, tokens.end(), likelier);
    tokens.resize(allowed);
  }
  if (tokens.size() == 1) return tokens.front();
  const double largest = std::ranges::max(logits);
  std::vector<double> cumulative;
  cumulative.reserve(tokens.size());
  double total = 0;
  for (const int32_t token : tokens)
    cumulative.push_back(total += portable::exp((logits[token] - largest) / sampling.temperature));
  const double drawn = total * unit_interval(random_bits(sampling.seed, Purpose::sampling, 0, index)[0]);
  return tokens[std::upper_bound(cumulative.begin(), cumulative.end() - 1, drawn) - cumulative.begin()];
}

}  // namespace lockstep
