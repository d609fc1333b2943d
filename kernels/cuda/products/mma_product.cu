// Our own product in hopper and ampere math, and the adding of its chains.
#include "kernels/cuda/launch/mma.cuh"
#include "kernels/cuda/products/products.h"

namespace lockstep::gpu {
namespace {

/// What follows the sum of an element's chains: its bias, a rounding, and the residual.
LOCKSTEP_DEVICE float closed(const Products& p, Type type, float sum, float bias, float residual) {
  if (p.bias) sum += bias;
  return p.residual ? rounded(type, sum) + residual : sum;
}

/// A block makes a square of the output, and each of its four warps a quarter of that. Slices of both operands pass
/// through shared memory in ascending k.
template <Type T, bool LeftKDown, bool RightKDown>
struct MmaProduct {
  static constexpr int kThreads = 128;
  static constexpr int kBlocksAtOnce = 2;
  static constexpr int kSide = kProductTile, kDepth = 64;
  static constexpr int kWarpRows = 64, kWarpColumns = 64;
  /// This many rows of squares are gone through together, so that the blocks at work share operands in the cache.
  static constexpr int kBand = 8;

  template <bool KDown>
  using Slice = std::conditional_t<KDown, Tile<kDepth, kSide>, Tile<kSide, kDepth>>;
  struct Stage {
    Slice<LeftKDown> left;
    Slice<RightKDown> right;
  };
  union Shared {
    Stage stages[2];
    /// The sums on their way out. The padding spreads a fragment's rows over the banks.
    float sums[kSide][kSide + 8];
  };
  using WarpSums = Sums[kWarpRows / kFragment][kWarpColumns / kResultColumns];

  Products products;
  /// The operands as they lie in memory.
  View left, right;
  int down, across;
  bool is_aligned, writes_vectors;

  LOCKSTEP_DEVICE static int warp_row() { return warp_index() / (kSide / kWarpColumns) * kWarpRows; }
  LOCKSTEP_DEVICE static int warp_column() { return warp_index() % (kSide / kWarpColumns) * kWarpColumns; }

  template <bool KDown>
  LOCKSTEP_DEVICE void fill(Slice<KDown>& slice, const View& operand, int index, int k) const {
    if (is_aligned) {
      slice.template start_filling<kThreads>(operand, KDown ? k : index, KDown ? index : k);
    } else {
      slice.template fill<kThreads>(operand, KDown ? k : index, KDown ? index : k);
    }
  }

  LOCKSTEP_DEVICE static void multiply_slices(const Stage& stage, WarpSums& sums) {
    LOCKSTEP_UNROLL
    for (int k = 0; k < kDepth; k += kFragment) {
      Fragment rights[kWarpColumns / kFragment];
      LOCKSTEP_UNROLL
      for (int n = 0; n < kWarpColumns / kFragment; ++n)
        rights[n] = stage.right.template fragment<Side::right, RightKDown>(warp_column() + n * kFragment, k);
      LOCKSTEP_UNROLL
      for (int m = 0; m < kWarpRows / kFragment; ++m) {
        const Fragment own = stage.left.template fragment<Side::left, LeftKDown>(warp_row() + m * kFragment, k);
        LOCKSTEP_UNROLL
        for (int n = 0; n < kWarpColumns / kResultColumns; ++n) mma<T>(sums[m][n], own, rights[n / 2], n % 2);
      }
    }
  }

  /// Calls `visit(sum, row, column)` for each of this lane's chains, with its place in the square.
  template <class Visit>
  LOCKSTEP_DEVICE static void for_chains(WarpSums& sums, const Visit& visit) {
    LOCKSTEP_UNROLL
    for (int m = 0; m < kWarpRows / kFragment; ++m) {
      LOCKSTEP_UNROLL
      for (int n = 0; n < kWarpColumns / kResultColumns; ++n) {
        LOCKSTEP_UNROLL
        for (int i = 0; i < 4; ++i) {
          visit(sums[m][n][i], warp_row() + m * kFragment + result_row(i),
                warp_column() + n * kResultColumns + result_column(i));
        }
      }
    }
  }

  /// The part of `view` that this block's square covers.
  struct Square {
    int64_t batch;
    int row, column, rows, columns;

    LOCKSTEP_DEVICE View of(const View& view, int64_t step) const {
      return view.moved(batch * step + row * view.row_stride + column);
    }
  };

  LOCKSTEP_DEVICE Square own_square() const {
    const int number = block_index() % (down * across), band = number / (kBand * across) * kBand;
    const int height = min(kBand, down - band), within = number % (kBand * across);
    const int row = (band + within % height) * kSide, column = within / height * kSide;
    return {block_index() / (down * across), row, column, min(static_cast<int>(products.out.rows) - row, kSide),
            min(static_cast<int>(products.out.columns) - column, kSide)};
  }

  template <class Packs>
  LOCKSTEP_DEVICE void write(const Shared& shared, const Square& square, int first, int end) const {
    const View out = square.of(products.out, products.out_step), earlier = square.of(products.earlier, 0),
               residual = square.of(products.residual, 0);
    const int in_row = (end - first) / Packs::kWidth;
    LOCKSTEP_UNROLL_BY(1)
    for (int n = thread_index(); n < square.rows * in_row; n += kThreads) {
      const int r = n / in_row, c = first + n % in_row * Packs::kWidth;
      const auto before = load_if_given<typename Packs::Floats>(earlier, r, c);
      const auto bias = load_if_given<Packs>(products.bias, 0, square.column + c);
      const auto added = load_if_given<Packs>(residual, r, c);
      Packs::store(out, r, c, [&](int i) {
        return closed(products, Packs::type_of(out), before[i] + shared.sums[r][c + i], bias[i], added[i]);
      });
    }
  }

  LOCKSTEP_DEVICE void operator()(Shared& shared) const {
    const Square square = own_square();
    const View a = left.moved(square.batch * products.a_step), b = right.moved(square.batch * products.b_step);
    const int depth = static_cast<int>(products.a.columns);
    WarpSums sums = {};
    if (const View start = square.of(products.start, products.out_step)) {
      for_chains(sums, [&](float& sum, int r, int c) {
        if (r < square.rows && c < square.columns) sum = at<float>(start, r, c);
      });
    }
    stream(
        shared.stages, (depth + kDepth - 1) / kDepth,
        [&](Stage& stage, int slice) {
          fill<LeftKDown>(stage.left, a, square.row, slice * kDepth);
          fill<RightKDown>(stage.right, b, square.column, slice * kDepth);
        },
        [&](const Stage& stage, int) {
          if (warp_row() < square.rows && warp_column() < square.columns) multiply_slices(stage, sums);
        });
    barrier();
    for_chains(sums, [&](float sum, int r, int c) { shared.sums[r][c] = sum; });
    barrier();
    const int in_vectors = writes_vectors ? square.columns / kVectorElements * kVectorElements : 0;
    if (products.out.type == T) {
      write<Vectors<T>>(shared, square, 0, in_vectors);
    } else {
      write<Vectors<Type::fp32>>(shared, square, 0, in_vectors);
    }
    write<Singles>(shared, square, in_vectors, square.columns);
  }
};

template <Type T, bool LeftKDown, bool RightKDown>
void launch_product(const Products& p, const Queue& queue) {
  const View left = LeftKDown ? p.a.transposed() : p.a, right = RightKDown ? p.b : p.b.transposed();
  const auto down = narrow<int>(divide_up(p.out.rows, kProductTile));
  const auto across = narrow<int>(divide_up(p.out.columns, kProductTile));
  const bool is_aligned = left.is_aligned() && right.is_aligned() && (p.a_step | p.b_step) % kVectorElements == 0;
  const bool writes_vectors = (p.out.type == T || p.out.type == Type::fp32) &&
                              vector_type({p.out, p.bias, p.residual}, {p.earlier}, p.out_step).has_value();
  launch(MmaProduct<T, LeftKDown, RightKDown>{p, left, right, down, across, is_aligned, writes_vectors},
         p.batches * down * across, queue);
}

struct ChainSums {
  Products products;
  View chains;
  int count;

  template <class Packs>
  LOCKSTEP_DEVICE void operator()(Packs, int64_t r, int64_t c) const {
    using Floats = typename Packs::Floats;
    const auto before = load_if_given<Floats>(products.earlier, r, c);
    const auto bias = load_if_given<Packs>(products.bias, 0, c), added = load_if_given<Packs>(products.residual, r, c);
    float sums[Packs::kWidth];
    LOCKSTEP_UNROLL
    for (int i = 0; i < Packs::kWidth; ++i) sums[i] = before[i];
    in_batches<4>(
        0, count, 1, [&](int chain) { return Floats::load(chains, chain * products.out.rows + r, c); },
        [&](int, const PackOf<Floats>& chain) {
          LOCKSTEP_UNROLL
          for (int i = 0; i < Packs::kWidth; ++i) sums[i] += chain[i];
        });
    Packs::store(products.out, r, c,
                 [&](int i) { return closed(products, Packs::type_of(products.out), sums[i], bias[i], added[i]); });
  }
};

}  // namespace

void multiply_by_mma(const Products& p, const Queue& queue) {
  require(p.a.type != Type::fp32, "tensor-core blocks are of 16-bit operands");
  with_type(p.a.type, [&]<Type T>() {
    if constexpr (T != Type::fp32) {
      const bool left_k_down = p.a.column_stride != 1, right_k_down = p.b.column_stride == 1;
      (left_k_down ? (right_k_down ? launch_product<T, true, true> : launch_product<T, true, false>)
                   : (right_k_down ? launch_product<T, false, true> : launch_product<T, false, false>))(p, queue);
    }
  });
}

void add_chains(const Products& p, const View& chains, const Queue& queue) {
  for_packs(vector_type({p.out, p.bias, p.residual}, {p.earlier, chains}), p.out.rows, p.out.columns, queue,
            ChainSums{p, chains, narrow<int>(chains.rows / p.out.rows)});
}

}  // namespace lockstep::gpu
