// What the approximate guards measure of a microbatch before it is summed. It is gathered, judged and not stored.
#pragma once

#include <array>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace lockstep {

/// One gradient tensor, on the scale of octaves: log2 of a size.
struct TensorReading {
  static constexpr int kParts = 8;
  /// Octaves are kept in 128ths, so that a large job gathers little.
  static constexpr float kPerOctave = 128;

  /// False for a gradient of zeros.
  bool has_norm = false;
  int16_t norm = 0;
  /// False if the sample has too few elements that are not zero.
  bool has_shape = false;
  /// The mean of each eighth of those elements, from the smallest up.
  std::array<int16_t, kParts> shape{};
  auto fields() { return std::tie(has_norm, norm, has_shape, shape); }
};

struct Reading {
  int32_t microbatch = 0;
  std::vector<TensorReading> tensors{};
  /// The first checksummed product that failed, and how.
  std::string failed_product{};
  std::string failure{};
  auto fields() { return std::tie(microbatch, tensors, failed_product, failure); }
};

/// `sample` is still multiplied by `loss_scale`, a power of two, and `squares` is not.
TensorReading read_tensor(double squares, std::span<const float> sample, float loss_scale);

}  // namespace lockstep
