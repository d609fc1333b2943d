#include "trainer/step/reading.h"

#include <algorithm>
#include <bit>

#include "kernels/numbers/portable.h"

namespace lockstep {
namespace {

constexpr int kLeastSample = 32;

int exponent_of(float x) { return static_cast<int>(std::bit_cast<uint32_t>(x) >> 23 & 0xff); }

int16_t packed(double octaves) {
  return static_cast<int16_t>(std::clamp(octaves, -255.0, 255.0) * TensorReading::kPerOctave);
}

}  // namespace

TensorReading read_tensor(double squares, std::span<const float> sample, float loss_scale) {
  constexpr int kParts = TensorReading::kParts;
  TensorReading reading;
  reading.has_norm = squares > 0;
  if (reading.has_norm) reading.norm = packed(portable::log(squares) / (2 * portable::kLn2High));

  // An element's exponent is its size to the octave, so counting exponents sorts the sample.
  std::array<int, 256> counts{};
  int total = 0;
  int exponent = 255;
  for (const float x : sample) {
    if (x == 0) continue;
    ++counts[exponent_of(x)];
    ++total;
    exponent = std::min(exponent, exponent_of(x));
  }
  reading.has_shape = total >= kLeastSample;
  if (!reading.has_shape) return reading;
  // Each element is cut into eighths, so that every part holds `total` of them.
  int left = counts[exponent] * kParts;
  for (int16_t& part : reading.shape) {
    int sum = 0;
    for (int wanted = total; wanted > 0;) {
      while (left == 0) left = counts[++exponent] * kParts;
      const int taken = std::min(wanted, left);
      sum += taken * exponent;
      wanted -= taken;
      left -= taken;
    }
    part = packed(static_cast<double>(sum) / total - exponent_of(loss_scale));
  }
  return reading;
}

}  // namespace lockstep
