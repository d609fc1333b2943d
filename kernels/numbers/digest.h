// Digests and checksums of tensors. Both are sums of one term per element, so any split among threads, buckets or
// ranks gives the same result.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "kernels/numbers/storage.h"
#include "kernels/support/bytes.h"

namespace lockstep {

using Digest = uint64_t;

constexpr uint64_t kIndexStride = 0x9e3779b97f4a7c15;
/// Even, which makes each round of `mix` invertible.
constexpr std::array<uint32_t, 3> kMixFactors = {0xd2511f52, 0xcd9e8d56, 0xa54ff53a};
constexpr int kChecksumWeightBits = 24;

constexpr uint64_t index_key(int64_t index) { return (static_cast<uint64_t>(index) + 1) * kIndexStride; }

/// A bijection built from 32 x 32-bit products, which every vector unit has.
constexpr uint64_t mix(uint64_t x) {
  constexpr auto kFactors = kMixFactors;  // A GPU cannot read the host's array.
  for (const uint64_t factor : kFactors) x = std::rotl(x ^ ((x & 0xffffffff) * factor), 32);
  return x;
}

/// Injective in `bits`, so one changed element always changes a digest.
constexpr Digest digest_term(int64_t index, uint64_t bits) { return mix(index_key(index) ^ bits); }

inline Digest digest_of(std::span<const float> values, int64_t first_index) {
  Digest digest = 0;
  for (const float value : values) digest += digest_term(first_index++, canonical_bits(value));
  return digest;
}

/// The one of `count` elements of `size` bytes that changes their digest by `change` if one of its bits is flipped, or
/// it is zeroed or made `nan`, and its bits then. Among 2^28 elements a wrong one fits less than once in a billion.
template <class Bits, class Term>
std::optional<std::pair<int64_t, uint64_t>> explain_change(int64_t count, int64_t size, uint64_t nan, Digest change,
                                                           const Bits& bits_at, const Term& term) {
  for (int64_t i = 0; i < count && change != 0; ++i) {
    const uint64_t bits = bits_at(i);
    const Digest wanted = term(i, bits) + change;
    for (int64_t bit = -2; bit < 8 * size; ++bit) {
      const uint64_t candidate = bit == -2 ? 0 : bit == -1 ? nan : bits ^ (uint64_t{1} << bit);
      if (term(i, candidate) == wanted) return std::pair(i, candidate);
    }
  }
  return std::nullopt;
}

/// Odd, hence never zero. The product hides the key's even spacing, under which periodic errors could cancel.
constexpr int64_t checksum_weight(int64_t index) {
  const uint64_t key = index_key(index);
  return static_cast<int64_t>(((((key & 0xffffffff) * (key >> 32)) >> 20) & ((1 << kChecksumWeightBits) - 1)) | 1);
}

/// 128 bits hold the sum of 2^40 such terms without wrapping.
constexpr Int128 checksum_term(int64_t index, int64_t value) { return Int128{value} * checksum_weight(index); }

}  // namespace lockstep
