// What the host needs to enqueue an op: views that a kernel can take by value, a stream, and scratch memory.
#pragma once

#include "kernels/cuda/runtime.h"

namespace lockstep::gpu {

struct View {
  /// A number and not a pointer, so that a view of memory that is not yet allocated still has an alignment.
  uintptr_t address = 0;
  Type type = Type::fp32;
  /// 0 for an operand that is left out.
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 1;

  constexpr explicit operator bool() const { return rows != 0; }
  constexpr View moved(int64_t elements) const {
    return {address + elements * size_of(type), type, rows, columns, row_stride, column_stride};
  }
  constexpr View part(int64_t first_row, int64_t row_count, int64_t column_count) const {
    return {moved(first_row * row_stride).address, type, row_count, column_count, row_stride, column_stride};
  }
  constexpr View transposed() const { return {address, type, columns, rows, column_stride, row_stride}; }
};

inline View view_of(const Tensor& t) {
  if (!t) return {};
  return View{reinterpret_cast<uintptr_t>(t.buffer->data), t.type, t.rows, t.columns, t.row_stride, t.column_stride}
      .moved(t.offset);
}

/// Several products of one shape. `start` moves from one to the next as `out` does.
struct Products {
  View out{}, a{}, b{}, start{}, bias{}, residual{};
  int64_t batches = 1;
  int64_t out_step = 0, a_step = 0, b_step = 0;
};

class TensorCores;

struct Queue {
  cudaStream_t stream = nullptr;
  Scratch scratch;
  TensorCores* tensor_cores = nullptr;
  /// Algorithms are chosen, and nothing runs.
  bool dry = false;

  /// Its rows begin at multiples of 16 bytes, as cuBLAS's fast kernels want.
  View take_matrix(Type type, int64_t rows, int64_t columns) {
    const int64_t stride = round_up(columns, 8);
    return {reinterpret_cast<uintptr_t>(scratch.take<std::byte>(rows * stride * size_of(type))), type, rows, columns,
            stride};
  }
  void fill(uintptr_t address, int byte, int64_t bytes) const {
    if (!dry) check(cudaMemsetAsync(reinterpret_cast<void*>(address), byte, bytes, stream), "clearing memory");
  }
};

void multiply(const Products& products, bool on_tensor_cores, Queue& queue);

void execute(const Embed& op, Queue& queue);
void execute(const EmbedBackward& op, Queue& queue);
void execute(const Product& op, Queue& queue);
void execute(const Norm& op, Queue& queue);
void execute(const NormBackward& op, Queue& queue);
void execute(const ColumnSum& op, Queue& queue);
void execute(const Map& op, Queue& queue);
void execute(const Dropout& op, Queue& queue);
void execute(const Rope& op, Queue& queue);
void execute(const Attention& op, Queue& queue);
void execute(const AttentionBackward& op, Queue& queue);
void execute(const CrossEntropy& op, Queue& queue);
void execute(const Accumulate& op, Queue& queue);
void execute(const CheckSum& op, Queue& queue);
void execute(const Total& op, Queue& queue);
void execute(const RowMoments& op, Queue& queue);
void execute(const AdamW& op, Queue& queue);
void execute(const TakeDigest& op, Queue& queue);
inline void execute(const Clear& op, Queue& queue) {
  queue.fill(view_of(op.out).address, 0, op.out.size() * size_of(op.out.type));
}
inline void execute(const Hold&, Queue&) {}

}  // namespace lockstep::gpu
