// Conversions between FP32 and the 16-bit storage types, in integers so that every machine rounds alike.
#pragma once

#include <bit>
#include <cstdint>

namespace lockstep {

constexpr uint32_t kCanonicalNan = 0x7fc00000;

/// The bits of `x`, with every NaN made the same one: machines disagree on a NaN's sign and payload.
constexpr uint32_t canonical_bits(float x) {
  const auto bits = std::bit_cast<uint32_t>(x);
  return (bits & 0x7fffffff) > 0x7f800000 ? kCanonicalNan : bits;
}

constexpr double canonical_double(double x) { return x == x ? x : std::bit_cast<double>(uint64_t{0x7ff8} << 48); }

constexpr float from_bf16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

constexpr uint16_t to_bf16(float x) {
  const uint32_t bits = canonical_bits(x);
  return static_cast<uint16_t>((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}

constexpr float from_fp16(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t size = bits & 0x7fffU;
  if (size < 0x400) return std::bit_cast<float>(sign | std::bit_cast<uint32_t>(static_cast<float>(size) * 0x1p-24F));
  return std::bit_cast<float>(sign | ((size << 13) + (size >= 0x7c00 ? 0x70000000 : 0x38000000)));
}

constexpr uint16_t to_fp16(float x) {
  const uint32_t bits = canonical_bits(x);
  const uint32_t sign = (bits >> 16) & 0x8000;
  const uint32_t size = bits & 0x7fffffff;
  if (size > 0x7f800000) return 0x7e00;
  if (size >= 0x477ff000) return static_cast<uint16_t>(sign | 0x7c00);  // 65,520 and up round to infinity.
  if (size < 0x38800000) {
    // A denormal. The last place of 0.5 is 2^-24, so the addition does the rounding.
    return static_cast<uint16_t>(sign | (std::bit_cast<uint32_t>(std::bit_cast<float>(size) + 0.5F) - 0x3f000000));
  }
  return static_cast<uint16_t>(sign | ((size - 0x38000000 + 0xfff + ((size >> 13) & 1)) >> 13));
}

}  // namespace lockstep
