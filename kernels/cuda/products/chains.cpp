// Plans a product in hopper and ampere math. cuBLASLt does the part that suits it, wherever it has an algorithm that
// passed the order probe, and our own kernel does the rest. Every plan gives the same bits.
#include <algorithm>

#include "kernels/cuda/products/products.h"
#include "kernels/cuda/products/tensor_cores.h"

namespace lockstep::gpu {
namespace {

/// The library may put the odd part of k first, so it gets only multiples of this.
constexpr int64_t kLibraryDepth = 64;
/// Below this many tiles for each multiprocessor, the last wave would idle much of the GPU, so chains run side by side,
/// up to the second number.
constexpr int64_t kFewTiles = 4;
constexpr int64_t kTilesAtOnce = 16;

bool lies_aligned(const View& view) { return !view || view.is_aligned() || view.transposed().is_aligned(); }

/// Returns false, having done nothing, if the library cannot serve.
bool multiply_by_library(const Products& p, Math math, Queue& queue) {
  const int64_t depth = p.a.columns / kLibraryDepth * kLibraryDepth;
  if (depth == 0 || !std::ranges::all_of(std::array{p.out, p.a, p.b, p.earlier, p.bias}, lies_aligned)) return false;
  if (depth == p.a.columns) {
    Products direct = p;
    direct.residual = {};
    if (queue.tensor_cores->multiply_in_order(direct, math, queue)) {
      if (p.residual) map(Function::add, p.out, p.out, p.residual, {}, queue);
      return true;
    }
  }
  if (p.batches > 1) return false;
  // The library makes FP32 sums, and we carry them on over the rest of k and end them.
  const Scratch::Scope scope(queue.scratch);
  const View sums = queue.take_matrix(Type::fp32, p.out.rows, p.out.columns);
  if (!queue.tensor_cores->multiply_in_order(p.over(0, depth).bare(sums), math, queue)) return false;
  if (depth == p.a.columns) {
    add_chains(p, sums, queue);
  } else {
    Products rest = p.over(depth, p.a.columns - depth);
    rest.start = sums;
    multiply_by_mma(rest, queue);
  }
  return true;
}

void multiply_one_chain(const Products& p, Math math, Queue& queue) {
  if ((p.out.rows | p.out.columns) % kVectorElements != 0 || !multiply_by_library(p, math, queue))
    multiply_by_mma(p, queue);
}

/// Makes the chains of `p` side by side, and then adds them in order.
void multiply_side_by_side(const Products& p, int64_t length, Math math, Queue& queue) {
  const Scratch::Scope scope(queue.scratch);
  const int64_t whole = p.a.columns / length, rest = p.a.columns % length;
  const View chains = queue.take_matrix(Type::fp32, divide_up(p.a.columns, length) * p.out.rows, p.out.columns);
  Products batched = p.over(0, length);
  batched.batches = whole;
  if (whole > 1) {
    batched.a_step = length * p.a.column_stride;
    batched.b_step = length * p.b.row_stride;
  }
  if (whole > 0) multiply_one_chain(batched.bare(chains.row_range(0, p.out.rows)), math, queue);
  if (rest > 0)
    multiply_one_chain(p.over(whole * length, rest).bare(chains.row_range(whole * p.out.rows, p.out.rows)), math,
                       queue);
  add_chains(p, chains, queue);
}

void multiply_chains(const Products& whole, int64_t length, Math math, Queue& queue) {
  const View& out = whole.out;
  const int64_t depth = whole.a.columns;
  if (out.rows == 0 || out.columns == 0) return;
  if (length == depth) return multiply_one_chain(whole, math, queue);

  const Scratch::Scope scope(queue.scratch);
  const int64_t tiles = divide_up(out.rows, kProductTile) * divide_up(out.columns, kProductTile);
  const int64_t at_once = tiles < kFewTiles * queue.multiprocessors ? kTilesAtOnce * queue.multiprocessors / tiles : 1;
  const int64_t stretch = at_once * length;
  const View running = stretch >= depth         ? View()
                       : out.type == Type::fp32 ? out
                                                : queue.take_matrix(Type::fp32, out.rows, out.columns);
  for (int64_t k = 0; k < depth; k += stretch) {
    Products part = whole.over(k, std::min(stretch, depth - k));
    if (k > 0) part.earlier = running;
    const bool is_last = k + stretch >= depth;
    // The library adds to FP32 sums only in FP32, so after its last chain the rounding is a pass of its own.
    const bool ends_apart = is_last && at_once == 1 && (running.address != out.address || whole.bias || whole.residual);
    if (!is_last || ends_apart) {
      part.out = running;
      part.bias = part.residual = {};
    }
    if (at_once == 1) {
      multiply_one_chain(part, math, queue);
    } else {
      multiply_side_by_side(part, length, math, queue);
    }
    if (ends_apart) add_chains({out, {}, {}, {}, whole.bias, whole.residual}, running, queue);
  }
}

}  // namespace

/// The library's fast kernels want sizes that are multiples of 8, so the edges beyond those are products of their own.
void multiply_in_chains(const Product& op, Queue& queue) {
  Products whole{view_of(op.out), view_of(op.a), view_of(op.b), {}, view_of(op.bias), view_of(op.residual)};
  whole.earlier = view_of(op.start);
  const int64_t rows = op.out.rows / kVectorElements * kVectorElements;
  const int64_t columns = op.out.columns / kVectorElements * kVectorElements;
  for (const Products& part :
       {whole.within(0, rows, 0, columns), whole.within(0, rows, columns, op.out.columns - columns),
        whole.within(rows, op.out.rows - rows, 0, op.out.columns)})
    multiply_chains(part, op.chain_length(), op.math, queue);
}

}  // namespace lockstep::gpu
