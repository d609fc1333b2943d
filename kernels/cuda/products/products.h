// Matrix products on a GPU, in each kind of math.
#pragma once

#include "kernels/cuda/launch/queue.h"

namespace lockstep::gpu {

/// The side of the square of an output that one block of threads makes, in our kernel and typically in cuBLASLt's.
constexpr int kProductTile = 128;

/// Several products of one shape, each element one chain. The chain begins at `start`, which moves from one product to
/// the next as `out` does.
struct Products {
  View out{}, a{}, b{}, start{}, bias{}, residual{};
  int64_t batches = 1;
  int64_t out_step = 0, a_step = 0, b_step = 0;
  /// In hopper and ampere math: the FP32 sum of earlier chains, to which this one is added when it is complete.
  View earlier{};

  /// The products for a rectangle of the output.
  Products within(int64_t row, int64_t rows, int64_t column, int64_t columns) const {
    Products part = *this;
    for (View* view : {&part.out, &part.start, &part.residual, &part.earlier})
      *view = view->row_range(row, rows).column_range(column, columns);
    part.a = a.row_range(row, rows);
    part.b = b.column_range(column, columns);
    part.bias = bias.column_range(column, columns);
    return part;
  }
  /// The same over a range of k.
  Products over(int64_t k, int64_t depth) const {
    Products part = *this;
    part.a = a.column_range(k, depth);
    part.b = b.row_range(k, depth);
    return part;
  }
  /// The chains alone, into `sums`.
  Products bare(const View& sums) const {
    return {sums, a, b, {}, {}, {}, batches, out.rows * sums.row_stride * (batches > 1), a_step, b_step};
  }
};

void multiply(const Products& products, Math math, Queue& queue);

// In hopper and ampere math.

/// By our own kernel.
void multiply_by_mma(const Products& products, const Queue& queue);
/// Ends a product whose chains are the FP32 matrices that lie one below another in `chains`.
void add_chains(const Products& products, const View& chains, const Queue& queue);
/// Shares a product between cuBLASLt and our own kernel.
void multiply_in_chains(const Product& op, Queue& queue);

}  // namespace lockstep::gpu
