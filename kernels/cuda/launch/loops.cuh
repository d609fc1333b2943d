// What the kernels share: the lane primitives under the portable math, ordered sums, and two loops. One gives each pack
// of elements a thread. The other gives each row a team of lanes, which hold the partials of a sum along it.
#pragma once

#include <cmath>
#include <limits>

#include "kernels/cuda/launch/packs.cuh"
#include "kernels/numbers/philox.h"
#include "kernels/numbers/storage.h"

namespace lockstep::gpu {

static_assert(kWarp == kPartials);

LOCKSTEP_DEVICE float fma(float a, float b, float c) { return fmaf(a, b, c); }
LOCKSTEP_DEVICE float sqrt(float x) { return sqrtf(x); }
LOCKSTEP_DEVICE float abs(float x) { return fabsf(x); }
LOCKSTEP_DEVICE bool is_nan(float x) { return x != x; }
LOCKSTEP_DEVICE float select(bool mask, float yes, float no) { return mask ? yes : no; }
LOCKSTEP_DEVICE float power_of_two(float shifted) {
  // (bits + 127) << 23, in one instruction.
  uint32_t bits = 0;
  asm("mad.lo.u32 %0, %1, 8388608, 1065353216;" : "=r"(bits) : "r"(__float_as_uint(shifted)));
  return __uint_as_float(bits);
}
/// Takes the place of the template below. It prefers +0 to -0, so a caller that keeps its result adds +0.
LOCKSTEP_DEVICE float maximum(float a, float b) {
  float larger = 0;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(a), "f"(b));
  return larger;
}

#define LOCKSTEP_LANEWISE LOCKSTEP_DEVICE
#include "kernels/math/lanewise-inl.h"

template <class T>
LOCKSTEP_DEVICE T least(T a, T b) {
  return a < b ? a : b;
}

LOCKSTEP_DEVICE DropoutMask mask_of(const DropoutSite& dropout, const View& scalars) {
  return {held_in<MicrobatchScalars>(scalars).dropout_key, dropout.site, dropout.rate};
}

LOCKSTEP_DEVICE float dropout_factor(const DropoutSite& dropout, const View& scalars, int64_t row, int64_t column) {
  return dropout.rate == 0 ? 1 : mask_of(dropout, scalars).factor(row, column);
}

/// Adds a team's lanes by halving. Addition commutes, so every lane ends with the bits of the first.
template <int Team = kWarp, class T>
LOCKSTEP_DEVICE T add_lanes(T partial) {
  LOCKSTEP_UNROLL
  for (int half = Team / 2; half >= 1; half /= 2) partial += shuffle(partial, half);
  return partial;
}

template <int Team = kWarp>
LOCKSTEP_DEVICE float largest_of_lanes(float largest) {
  LOCKSTEP_UNROLL
  for (int half = Team / 2; half >= 1; half /= 2) largest = maximum(largest, shuffle(largest, half));
  return largest;
}

/// Adds partials by halving, where each lane of a team holds `Width` neighbouring ones.
template <int Team, int Width, class T>
LOCKSTEP_DEVICE T add_partials(T (&partials)[Width]) {
  LOCKSTEP_UNROLL
  for (T& partial : partials) partial = add_lanes<Team>(partial);
  LOCKSTEP_UNROLL
  for (int half = Width / 2; half >= 1; half /= 2) {
    LOCKSTEP_UNROLL
    for (int i = 0; i < half; ++i) partials[i] += partials[i + half];
  }
  return partials[0];
}

/// Calls `use(i, fetch(i))` for i from `first` to `end` by `step`. `Batch` fetches come before their uses, so that the
/// loads overlap even where a use stores.
template <int Batch, class Fetch, class Use>
LOCKSTEP_DEVICE void in_batches(int first, int end, int step, const Fetch& fetch, const Use& use) {
  int i = first;
  LOCKSTEP_UNROLL_BY(1)
  for (; i + (Batch - 1) * step < end; i += Batch * step) {
    decltype(fetch(i)) fetched[Batch];
    LOCKSTEP_UNROLL
    for (int n = 0; n < Batch; ++n) fetched[n] = fetch(i + n * step);
    LOCKSTEP_UNROLL
    for (int n = 0; n < Batch; ++n) use(i + n * step, fetched[n]);
  }
  LOCKSTEP_UNROLL_BY(1)
  for (; i < end; i += step) use(i, fetch(i));
}

/// The sum of at most kBlock terms, by one warp.
template <class T, class Term>
LOCKSTEP_DEVICE T block_sum(int first, int end, const Term& term) {
  constexpr int kBatch = 8;
  T partial = 0;
  // In 64 bits, the offsets within a batch become part of the load instructions.
  int64_t i = first + lane_index();
  LOCKSTEP_UNROLL_BY(1)
  for (; i + (kBatch - 1) * kWarp < end; i += kBatch * kWarp) {
    LOCKSTEP_UNROLL
    for (int n = 0; n < kBatch; ++n) partial += term(i + n * kWarp);
  }
  LOCKSTEP_UNROLL_BY(1)
  for (; i < end; i += kWarp) partial += term(i);
  return add_lanes(partial);
}

/// The sum along a row of at most kBlock blocks, by a team of kPartials / Width lanes. The terms at columns c to
/// c + Width are `term(fetch(c), i)`.
template <class T, int Width, int Batch, class Fetch, class Term>
LOCKSTEP_DEVICE T row_sum(int count, const Fetch& fetch, const Term& term) {
  constexpr int kTeam = kPartials / Width;
  const int own = lane_index() % kTeam * Width;
  T of_blocks[Width] = {};
  for (int first = 0; first < count; first += kBlock) {
    T partials[Width] = {};
    in_batches<Batch>(first + own, least<int>(first + kBlock, count), kPartials, fetch, [&](int, const auto& fetched) {
      LOCKSTEP_UNROLL
      for (int i = 0; i < Width; ++i) partials[i] += term(fetched, i);
    });
    const T sum = add_partials<kTeam>(partials);
    if (count <= kBlock) return sum;
    LOCKSTEP_UNROLL
    for (int i = 0; i < Width; ++i) {
      if (first / kBlock % kPartials == own + i) of_blocks[i] += sum;
    }
  }
  return add_partials<kTeam>(of_blocks);
}

/// The same by a whole warp, one term at a time.
template <class T, class Term>
LOCKSTEP_DEVICE T row_sum(int count, const Term& term) {
  return row_sum<T, 1, 1>(count, term, [](T value, int) { return value; });
}

template <class Packs, class Body, int Threads>
struct PackLoop {
  static constexpr int kThreads = Threads;
  struct Shared {};

  int64_t first_row, first_column;
  Divisor packs_in_row;
  uint32_t packs;
  Body body;

  LOCKSTEP_DEVICE void operator()(Shared&) const {
    const uint32_t index = block_index() * kThreads + thread_index();
    if (index >= packs) return;
    body(Packs(), first_row + packs_in_row.quotient(index),
         first_column + int64_t{packs_in_row.remainder(index)} * Packs::kWidth);
  }
};

/// Covers the columns from `first` to `end`, in launches that are small enough to count their packs in 31 bits.
template <class Packs, int Threads, class Body>
void launch_packs(int64_t rows, int64_t first, int64_t end, const Queue& queue, const Body& body) {
  constexpr int64_t kMostPacks = int64_t{1} << 30;
  for (int64_t column = first; column < end; column += kMostPacks * Packs::kWidth) {
    const int64_t across = std::min(kMostPacks, (end - column) / Packs::kWidth);
    for (int64_t row = 0; row < rows; row += kMostPacks / across) {
      const int64_t packs = std::min(kMostPacks / across, rows - row) * across;
      launch(PackLoop<Packs, Body, Threads>{row, column, Divisor(across), narrow<uint32_t>(packs), body},
             divide_up(packs, Threads), queue);
    }
  }
}

/// Calls `body(packs, row, column)` for each pack: with the Vectors of `type` as far as they fit, and then Singles.
template <int Threads = 256, class Body>
void for_packs(std::optional<Type> type, int64_t rows, int64_t columns, const Queue& queue, const Body& body) {
  const int64_t in_vectors = type ? columns / kVectorElements * kVectorElements : 0;
  with_packs(type, [&]<class Packs>(Packs) { launch_packs<Packs, Threads>(rows, 0, in_vectors, queue, body); });
  launch_packs<Singles, Threads>(rows, in_vectors, columns, queue, body);
}

template <class Body>
struct ElementBody {
  Body body;
  LOCKSTEP_DEVICE void operator()(Singles, int64_t row, int64_t column) const { body(row, column); }
};

/// Calls `body(row, column)` for each element.
template <int Threads = 256, class Body>
void for_elements(int64_t rows, int64_t columns, const Queue& queue, const Body& body) {
  launch_packs<Singles, Threads>(rows, 0, columns, queue, ElementBody<Body>{body});
}

template <int Team, int BlocksAtOnce, class Body>
struct RowLoop {
  static constexpr int kThreads = 128;
  static constexpr int kBlocksAtOnce = BlocksAtOnce;
  struct Shared {};

  uint32_t rows;
  Body body;

  LOCKSTEP_DEVICE void operator()(Shared&) const {
    const uint32_t row = block_index() * (kThreads / Team) + thread_index() / Team;
    if (row < rows) body(row);
  }
};

/// Has a team of neighbouring lanes call `body(row)`, for each row.
template <int Team = kWarp, int BlocksAtOnce = 0, class Body>
void for_rows(int64_t rows, const Queue& queue, const Body& body) {
  using Loop = RowLoop<Team, BlocksAtOnce, Body>;
  launch(Loop{static_cast<uint32_t>(narrow<int32_t>(rows)), body}, divide_up(rows, Loop::kThreads / Team), queue);
}

}  // namespace lockstep::gpu
