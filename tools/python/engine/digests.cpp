// The digest of raw bits, for the tensors of a PyTorch job. A job is replayed in its own class, so NaNs stay as they
// are.
#include "kernels/numbers/digest.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace {

using lockstep::Digest;

#ifdef __x86_64__
constexpr int64_t kLanes = 4, kVectors = 4;

/// Compilers make `mix` ten times as slow, and the CPU back end's kernel would bring Highway's shared library with it.
template <class Word>
[[gnu::target("avx2")]] Digest digest_with_avx2(const Word* words, int64_t count, int64_t first) {
  using Vector = uint64_t __attribute__((vector_size(32)));
  using lockstep::index_key;
  Vector sums{}, keys{index_key(first), index_key(first + 1), index_key(first + 2), index_key(first + 3)};
  for (int64_t i = 0; i < count; i += kLanes * kVectors) {
    std::array<Vector, kVectors> terms{};
#pragma GCC unroll 4
    for (int64_t v = 0; v < kVectors; ++v, words += kLanes, keys += kLanes * lockstep::kIndexStride) {
      if constexpr (sizeof(Word) == 4) {
        terms[v] = keys ^ Vector(_mm256_cvtepu32_epi64(_mm_loadu_si128(reinterpret_cast<const __m128i*>(words))));
      } else if constexpr (sizeof(Word) == 2) {
        terms[v] = keys ^ Vector(_mm256_cvtepu16_epi64(_mm_loadu_si64(words)));
      } else {
        terms[v] = keys ^ Vector { words[0], words[1], words[2], words[3] };
      }
    }
#pragma GCC unroll 3
    for (const int64_t factor : lockstep::kMixFactors) {
#pragma GCC unroll 4
      for (Vector& x : terms) {
        x ^= Vector(_mm256_mul_epu32(__m256i(x), _mm256_set1_epi64x(factor)));
        x = Vector(_mm256_shuffle_epi32(__m256i(x), 0xb1));
      }
    }
    sums += terms[0] + terms[1] + terms[2] + terms[3];
  }
  return sums[0] + sums[1] + sums[2] + sums[3];
}
#endif

template <class Word>
Digest digest_words(const void* data, int64_t count, int64_t first) {
  const auto* words = static_cast<const Word*>(data);
  Digest digest = 0;
  int64_t done = 0;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    done = count - count % (kLanes * kVectors);
    digest = digest_with_avx2(words, done, first);
  }
#endif
  for (int64_t i = done; i < count; ++i) digest += lockstep::digest_term(first + i, words[i]);
  return digest;
}

}  // namespace

/// Of `count` words of `width` bytes, which are numbered from `first`.
extern "C" [[gnu::visibility("default")]] Digest lockstep_digest(const void* data, int64_t count, int64_t width,
                                                                 int64_t first) {
  return width == 1   ? digest_words<uint8_t>(data, count, first)
         : width == 2 ? digest_words<uint16_t>(data, count, first)
         : width == 4 ? digest_words<uint32_t>(data, count, first)
                      : digest_words<uint64_t>(data, count, first);
}

/// If one word explains that the digest changed by so much, `found` gets its place, its bits and its wrong bits.
extern "C" [[gnu::visibility("default")]] bool lockstep_solve(const void* data, int64_t count, int64_t width,
                                                              int64_t first, Digest change, uint64_t* found) {
  const auto bits_at = [&](int64_t i) {
    uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const std::byte*>(data) + i * width, width);
    return bits;
  };
  const auto term = [&](int64_t i, uint64_t bits) { return lockstep::digest_term(first + i, bits); };
  const uint64_t quiet_nan = width == 2 ? 0x7fc0 : width == 4 ? 0x7fc00000 : 0;
  const auto wrong = lockstep::explain_change(count, width, quiet_nan, change, bits_at, term);
  if (!wrong) return false;
  found[0] = wrong->first;
  found[1] = bits_at(wrong->first);
  found[2] = wrong->second;
  return true;
}
