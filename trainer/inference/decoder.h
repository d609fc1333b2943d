// Generating tokens, with a key/value cache.
#pragma once

#include "model/transformer.h"
#include "trainer/config/config.h"

namespace lockstep {

class Decoder {
 public:
  /// Holds up to `capacity` positions, and no more than the model has.
  Decoder(const Config& config, Backend& backend, const Tensor& weights, int64_t capacity);

  /// Appends one or more tokens, and returns the logits of the next. When the cache is full, it starts again from the
  /// later half of the text.
  std::vector<float> feed(std::span<const int32_t> tokens);

 private:
  const Architecture& model_;
  Backend& backend_;
  int64_t capacity_;
  Buffers buffers_;
  ModelInputs inputs_;
  Tensor cache_;
  Tensor logits_;
  /// The tokens in the cache.
  std::vector<int32_t> held_;
};

struct Sampling {
  uint64_t seed = 0;
  /// 0 takes the likeliest token.
  double temperature = 1;
  /// 0 allows every token.
  int64_t top_k = 0;
};

/// The `index`th token of a sample.
int32_t draw_token(const std::vector<float>& logits, const Sampling& sampling, int64_t index);

}  // namespace lockstep
