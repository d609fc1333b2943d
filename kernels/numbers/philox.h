// Counter-based random numbers (Philox4x32-10). A draw depends on its coordinates alone, never on earlier draws.
#pragma once

#include <array>
#include <cstdint>

namespace lockstep {

using RandomWords = std::array<uint32_t, 4>;

constexpr RandomWords philox(uint64_t key, uint64_t counter_low, uint64_t counter_high) {
  const auto low = [](uint64_t x) { return static_cast<uint32_t>(x); };
  const auto high = [](uint64_t x) { return static_cast<uint32_t>(x >> 32); };
  RandomWords x = {low(counter_low), high(counter_low), low(counter_high), high(counter_high)};
  uint32_t key0 = low(key);
  uint32_t key1 = high(key);
  for (int round = 0; round < 10; ++round) {
    const uint64_t a = uint64_t{0xd2511f53} * x[0];
    const uint64_t b = uint64_t{0xcd9e8d57} * x[2];
    x = {high(b) ^ x[1] ^ key0, low(b), high(a) ^ x[3] ^ key1, low(a)};
    key0 += 0x9e3779b9;
    key1 += 0xbb67ae85;
  }
  return x;
}

/// The numbers are part of the numerics version.
enum class Purpose : uint8_t { weights = 1, shuffle = 2, dropout = 3, sums = 4, sampling = 5, testing = 6, guards = 7 };

/// 128 random bits. `step` must be below 2^56.
constexpr std::array<uint64_t, 2> random_bits(uint64_t seed, Purpose purpose, int64_t step, int64_t index) {
  const RandomWords x = philox(seed, index, static_cast<uint64_t>(purpose) << 56 | static_cast<uint64_t>(step));
  return {uint64_t{x[1]} << 32 | x[0], uint64_t{x[3]} << 32 | x[2]};
}

/// Uniform in [0, 1).
constexpr double unit_interval(uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

/// Which elements of one tensor dropout keeps. Each Philox block decides eight neighbours in a row.
class DropoutMask {
 public:
  constexpr DropoutMask(uint64_t key, int64_t site, float rate)
      : key_(key), site_(site), threshold_(static_cast<uint32_t>(rate * 65536)), kept_(1 / (1 - rate)) {}

  /// 0, or 1 / (1 - rate).
  constexpr float factor(int64_t row, int64_t column) const { return decide(draw(row, column), column % 8); }

  constexpr float kept_factor() const { return kept_; }
  /// A bit for each of the eight elements whose draw also decides `column`.
  constexpr uint32_t kept_of_eight(int64_t row, int64_t column) const {
    const RandomWords words = draw(row, column);
    uint32_t bits = 0;
    for (int i = 0; i < 8; ++i) bits |= static_cast<uint32_t>(keeps(words, i)) << i;
    return bits;
  }
  constexpr float factor_of(uint32_t kept_bits, int i) const { return (kept_bits >> i & 1) != 0 ? kept_ : 0; }

  /// Writes the factors of the first `count` elements of `row`.
  void fill_row(int64_t row, int64_t count, float* factors) const {
    for (int64_t first = 0; first < count; first += 8) {
      const RandomWords words = draw(row, first);
      for (int64_t i = 0; i < 8 && first + i < count; ++i) factors[first + i] = decide(words, i);
    }
  }

 private:
  constexpr RandomWords draw(int64_t row, int64_t column) const {
    return philox(key_, row, static_cast<uint64_t>(site_) << 32 | column / 8);
  }
  constexpr float decide(const RandomWords& words, int64_t i) const {
    return static_cast<float>(keeps(words, i)) * kept_;
  }
  constexpr bool keeps(const RandomWords& words, int64_t i) const {
    // Chosen and not indexed, so that on a GPU the words stay in registers.
    const uint32_t word = i < 4 ? (i < 2 ? words[0] : words[1]) : (i < 6 ? words[2] : words[3]);
    return ((word >> (i % 2 * 16)) & 0xffff) >= threshold_;
  }

  uint64_t key_;
  int64_t site_;
  uint32_t threshold_;
  float kept_;
};

}  // namespace lockstep
