// The tensor cores' instructions, and the tiles in shared memory that feed them.
//
// A warp holds a matrix in fragments. With g = lane / 4 and t = lane % 4, a lane has of a 16 x 8 result the columns 2t
// and 2t + 1 of the rows g and g + 8. Two such results side by side, rounded in pairs, are a left operand.
#pragma once

#include "kernels/cuda/launch/loops.cuh"

namespace lockstep::gpu {

/// The rows of a left operand, and the k of one instruction.
constexpr int kFragment = 16;
constexpr int kResultColumns = 8;

/// A 16 x 16 part of an operand. As a right operand, each half of its words serves one result.
struct alignas(16) Fragment {
  uint32_t words[4];
};

/// A lane's part of a 16 x 8 result.
using Sums = float[4];

/// Of the element that a lane has at `i` in its Sums.
LOCKSTEP_DEVICE int result_row(int i) { return lane_index() / 4 + i / 2 * 8; }
LOCKSTEP_DEVICE int result_column(int i) { return lane_index() % 4 * 2 + i % 2; }

/// Carries each chain in `sums` on over 16 of k: one block on Hopper, and two on Ampere.
template <Type T>
LOCKSTEP_DEVICE void mma(Sums& sums, const Fragment& left, const Fragment& right, int half) {
#define LOCKSTEP_MMA(types)                                                                                         \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." types ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"   \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                                                  \
      : "r"(left.words[0]), "r"(left.words[1]), "r"(left.words[2]), "r"(left.words[3]), "r"(right.words[2 * half]), \
        "r"(right.words[2 * half + 1]))
  if constexpr (T == Type::bf16) {
    LOCKSTEP_MMA("bf16.bf16");
  } else {
    LOCKSTEP_MMA("f16.f16");
  }
#undef LOCKSTEP_MMA
}

template <Type T>
LOCKSTEP_DEVICE Fragment rounded_fragment(const Sums& first, const Sums& second) {
  return {rounded_pair<T>(first[0], first[1]), rounded_pair<T>(first[2], first[3]),
          rounded_pair<T>(second[0], second[1]), rounded_pair<T>(second[2], second[3])};
}

LOCKSTEP_DEVICE uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Reads a fragment in shared memory here, though the compiler may know what it holds.
LOCKSTEP_DEVICE Fragment reread(const Fragment& parked) {
  Fragment f;
  asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];"
               : "=r"(f.words[0]), "=r"(f.words[1]), "=r"(f.words[2]), "=r"(f.words[3])
               : "r"(shared_address(&parked))
               : "memory");
  return f;
}

/// Begins to fill 16 bytes of shared memory: `bytes` from `from`, and then zeros.
LOCKSTEP_DEVICE void start_copy(uint32_t to, uintptr_t from, int bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes) : "memory");
}

/// Calls `fill(stage, n)`, which may begin copies, and then `use(stage, n)`, for each n below `count`. The next stage
/// is filled while this one is used, and the first once all threads have come.
template <class Stage, class Fill, class Use>
LOCKSTEP_DEVICE void stream(Stage (&stages)[2], int count, const Fill& fill, const Use& use) {
  LOCKSTEP_UNROLL_BY(1)
  for (int n = -1; n < count; ++n) {
    asm volatile("cp.async.wait_all;" ::: "memory");
    barrier();
    if (n + 1 < count) fill(stages[(n + 1) & 1], n + 1);
    if (n >= 0) use(stages[n & 1], n);
  }
}

enum class Side { left, right };

/// 16-bit elements, in chunks of 16 bytes. A spare chunk follows each row, so that the same chunk of eight rows covers
/// all banks.
template <int Rows, int Columns>
class Tile {
 public:
  /// Has `Threads` threads begin to copy `matrix` from (row, column) on. Beyond its edges there are zeros.
  template <int Threads>
  LOCKSTEP_DEVICE void start_filling(const View& matrix, int row, int column) {
    const uint32_t to = shared_address(chunks_);
    if (row + Rows <= static_cast<int>(matrix.rows) && column + Columns <= static_cast<int>(matrix.columns)) {
      for_own_chunks<Threads>(matrix, row, column, [&](int place, uintptr_t from, int) {
        start_copy(to + place * kChunkBytes, from, kChunkBytes);
      });
    } else {
      for_own_chunks<Threads>(matrix, row, column, [&](int place, uintptr_t from, int elements) {
        start_copy(to + place * kChunkBytes, elements > 0 ? from : matrix.address, 2 * elements);
      });
    }
  }

  /// The same, at once, for a matrix that is not aligned.
  template <int Threads>
  LOCKSTEP_DEVICE void fill(const View& matrix, int row, int column) {
    for_own_chunks<Threads>(matrix, row, column, [&](int place, uintptr_t from, int elements) {
      chunks_[place] = {};
      LOCKSTEP_UNROLL_BY(1)
      for (int i = 0; i < elements; ++i) reinterpret_cast<uint16_t*>(&chunks_[place])[i] = global<uint16_t>(from)[i];
    });
  }

  /// The operand for 16 rows of the result (left) or 16 columns (right) from `index`, and 16 of k from `k`. With
  /// `KDown`, k runs down the tile's rows, and otherwise along them.
  template <Side Of, bool KDown>
  LOCKSTEP_DEVICE Fragment fragment(int index, int k) const {
    // Each eight lanes name the rows of one 8 x 8 quarter. The order of the quarters is what the instruction wants.
    const int low = lane_index() / 8 % 2, high = lane_index() / 16;
    const bool low_goes_down = (Of == Side::left) != KDown;
    const int own = place_of((low_goes_down ? low : high) * 8 + lane_index() % 8, low_goes_down ? high : low);
    const int row = KDown ? k : index, chunk = (KDown ? index : k) / kVectorElements;
    const uint32_t address = shared_address(chunks_) + own * kChunkBytes + place_of(row, chunk) * kChunkBytes;
    Fragment f;
#define LOCKSTEP_LDMATRIX(form)                                                         \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0,%1,%2,%3}, [%4];"  \
               : "=r"(f.words[0]), "=r"(f.words[1]), "=r"(f.words[2]), "=r"(f.words[3]) \
               : "r"(address))
    if constexpr (KDown) {
      LOCKSTEP_LDMATRIX(".trans");
    } else {
      LOCKSTEP_LDMATRIX("");
    }
#undef LOCKSTEP_LDMATRIX
    return f;
  }

 private:
  static constexpr int kChunkBytes = 16;
  static constexpr int kAcross = Columns / kVectorElements;
  static_assert(kAcross % 8 == 0);

  LOCKSTEP_DEVICE static int place_of(int row, int chunk) { return row * (kAcross + 1) + chunk; }

  /// Calls `move(place, address, elements)`, where `elements` of the chunk lie inside the matrix.
  template <int Threads, class Move>
  LOCKSTEP_DEVICE static void for_own_chunks(const View& matrix, int row, int column, const Move& move) {
    constexpr int kDown = Threads / kAcross;
    static_assert(Rows % kDown == 0);
    const int r = threadIdx.x / kAcross, chunk = threadIdx.x % kAcross;
    const int c = column + chunk * kVectorElements;
    const int elements = max(0, min(static_cast<int>(matrix.columns) - c, kVectorElements));
    const int rows_left = static_cast<int>(matrix.rows) - row - r;
    uintptr_t from = matrix.address + 2 * ((row + r) * matrix.row_stride + c);
    LOCKSTEP_UNROLL
    for (int down = 0; down < Rows; down += kDown, from += 2 * kDown * matrix.row_stride)
      move(place_of(r, chunk) + place_of(down, 0), from, down < rows_left ? elements : 0);
  }

  uint4 chunks_[Rows * (kAcross + 1)];
};

}  // namespace lockstep::gpu
