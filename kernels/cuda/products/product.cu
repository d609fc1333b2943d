// Matrix products in portable math, and the way to those of the other kinds.
#include "kernels/cuda/launch/loops.cuh"
#include "kernels/cuda/products/tensor_cores.h"

namespace lockstep::gpu {

/// What follows a chain: its bias or +0, the residual, and the one rounding.
LOCKSTEP_DEVICE void close_chain(const Products& products, const View& out, int64_t r, int64_t c, float sum) {
  sum += products.bias ? load(products.bias, 0, c) + 0.F : 0.F;
  store(out, r, c, products.residual ? sum + load(products.residual, r, c) : sum);
}

namespace {

/// A block makes a square of the output, and each thread keeps a smaller square of its chains in registers. Slices of
/// both operands pass through shared memory in ascending k, and the next is fetched while this one is multiplied.
template <int Side, Type OperandType>
struct OrderedProduct {
  static constexpr int kThreads = 256;
  static constexpr int kDepth = 16;
  static constexpr int kEach = Side / 16;
  /// The padding spreads the stores of a k-major operand over the banks.
  using Slice = float[kDepth][Side + 4];
  struct alignas(16) Shared {
    Slice a, b;
  };

  Products products;

  /// Of a thread's `i`th chain in one direction. Runs of four make a 16-byte read, and 16 such fill a row of banks.
  LOCKSTEP_DEVICE static int place(int thread, int i) { return i / 4 * 64 + thread * 4 + i % 4; }

  /// The `i`th element of a slice that this thread moves. Neighbouring threads take neighbours in memory.
  struct Spot {
    int index, k;
  };
  LOCKSTEP_DEVICE static Spot spot(const View& operand, int i) {
    const int n = i * kThreads + thread_index();
    return operand.column_stride == 1 ? Spot{n / kDepth, n % kDepth} : Spot{n % Side, n / Side};
  }

  /// `operand` has k along its columns. Beyond its edges there are zeros.
  LOCKSTEP_DEVICE static void fetch(const View& operand, int64_t first, int64_t k, float (&held)[kEach]) {
    LOCKSTEP_UNROLL
    for (int i = 0; i < kEach; ++i) {
      const Spot s = spot(operand, i);
      held[i] = first + s.index < operand.rows && k + s.k < operand.columns
                    ? element_as(OperandType, operand,
                                 (first + s.index) * operand.row_stride + (k + s.k) * operand.column_stride)
                    : 0;
    }
  }

  LOCKSTEP_DEVICE static void stash(const View& operand, const float (&held)[kEach], Slice& slice) {
    LOCKSTEP_UNROLL
    for (int i = 0; i < kEach; ++i) slice[spot(operand, i).k][spot(operand, i).index] = held[i];
  }

  LOCKSTEP_DEVICE static void multiply_slices(const Shared& shared, float (&sums)[kEach][kEach]) {
    LOCKSTEP_UNROLL
    for (int k = 0; k < kDepth; ++k) {
      float left[kEach], right[kEach];
      LOCKSTEP_UNROLL
      for (int i = 0; i < kEach; ++i) {
        left[i] = shared.a[k][place(thread_index() / 16, i)];
        right[i] = shared.b[k][place(thread_index() % 16, i)];
      }
      LOCKSTEP_UNROLL
      for (int i = 0; i < kEach * kEach; ++i)
        sums[i / kEach][i % kEach] = fma(left[i / kEach], right[i % kEach], sums[i / kEach][i % kEach]);
    }
  }

  /// Calls `visit(sum, row, column)` for each of this thread's chains that lies inside the output.
  template <class Visit>
  LOCKSTEP_DEVICE void for_chains(int64_t first_row, int64_t first_column, float (&sums)[kEach][kEach],
                                  const Visit& visit) const {
    LOCKSTEP_UNROLL
    for (int i = 0; i < kEach * kEach; ++i) {
      const int64_t r = first_row + place(thread_index() / 16, i / kEach);
      const int64_t c = first_column + place(thread_index() % 16, i % kEach);
      if (r < products.out.rows && c < products.out.columns) visit(sums[i / kEach][i % kEach], r, c);
    }
  }

  LOCKSTEP_DEVICE void operator()(Shared& shared) const {
    const int64_t across = divide_up(products.out.columns, Side), down = divide_up(products.out.rows, Side);
    const int64_t batch = block_index() / (across * down);
    const int64_t row = block_index() / across % down * Side, column = block_index() % across * Side;
    const View a = products.a.moved(batch * products.a_step);
    const View b = products.b.moved(batch * products.b_step).transposed();

    float sums[kEach][kEach] = {};
    if (const View start = products.start.moved(batch * products.out_step)) {
      for_chains(row, column, sums, [&](float& sum, int64_t r, int64_t c) { sum = at<float>(start, r, c); });
    }
    const bool has_rows = row + place(warp_index() * 2, 0) < products.out.rows;
    float next_a[kEach], next_b[kEach];
    fetch(a, row, 0, next_a);
    fetch(b, column, 0, next_b);
    for (int64_t k = 0; k < a.columns; k += kDepth) {
      stash(a, next_a, shared.a);
      stash(b, next_b, shared.b);
      barrier();
      fetch(a, row, k + kDepth, next_a);
      fetch(b, column, k + kDepth, next_b);
      if (has_rows) multiply_slices(shared, sums);
      barrier();
    }
    const View out = products.out.moved(batch * products.out_step);
    for_chains(row, column, sums, [&](float sum, int64_t r, int64_t c) { close_chain(products, out, r, c, sum); });
  }
};

template <int Side>
void multiply_in_squares(const Products& products, const Queue& queue) {
  const int64_t blocks = products.batches * divide_up(products.out.rows, Side) * divide_up(products.out.columns, Side);
  if (products.a.type == Type::fp32) launch(OrderedProduct<Side, Type::fp32>{products}, blocks, queue);
  if (products.a.type == Type::bf16) launch(OrderedProduct<Side, Type::bf16>{products}, blocks, queue);
  if (products.a.type == Type::fp16) launch(OrderedProduct<Side, Type::fp16>{products}, blocks, queue);
}

}  // namespace

/// For what cuBLASLt cannot do in one call: it makes the FP32 sums, and we close them.
void multiply_then_close(const Products& products, Queue& queue) {
  const Scratch::Scope scope(queue.scratch);
  Products plain = products;
  plain.out = queue.take_matrix(Type::fp32, products.out.rows, products.out.columns);
  plain.bias = plain.residual = {};
  if (products.batches != 1 || !queue.tensor_cores->multiply(plain, queue)) TensorCores::give_up(products);
  const View sums = plain.out;
  for_elements(sums.rows, sums.columns, queue, [=] __device__(int64_t r, int64_t c) {
    close_chain(products, products.out, r, c, at<float>(sums, r, c));
  });
}

void multiply(const Products& products, Math math, Queue& queue) {
  require(products.a.type == products.b.type, "a product's operands have one type");
  if (is_block_math(math)) {
    multiply_by_mma(products, queue);
  } else if (math == Math::tensor_core) {
    if (!queue.tensor_cores->multiply(products, queue)) multiply_then_close(products, queue);
  } else if (products.out.rows > 96 && products.out.columns > 96) {
    multiply_in_squares<128>(products, queue);
  } else {
    multiply_in_squares<64>(products, queue);
  }
}

void execute(const Product& op, Queue& queue) {
  if (is_block_math(op.math)) return multiply_in_chains(op, queue);
  multiply({view_of(op.out), view_of(op.a), view_of(op.b), view_of(op.start), view_of(op.bias), view_of(op.residual)},
           op.math, queue);
}

}  // namespace lockstep::gpu
