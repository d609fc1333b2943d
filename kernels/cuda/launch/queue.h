// What the host needs to enqueue an op: views that a kernel can take by value, a stream, and scratch memory.
#pragma once

#include "kernels/cuda/launch/runtime.h"

namespace lockstep::gpu {

/// The 16-bit elements in one 16-byte load.
constexpr int kVectorElements = 8;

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
    // size_of as a shift, with a digit for each type. Kernels call this, and comparisons would cost them far more.
    return {address + (elements << (0x323112 >> 4 * static_cast<int>(type) & 3)),
            type,
            rows,
            columns,
            row_stride,
            column_stride};
  }
  constexpr View part(int64_t first_row, int64_t row_count, int64_t column_count) const {
    return {moved(first_row * row_stride).address, type, row_count, column_count, row_stride, column_stride};
  }
  constexpr View transposed() const { return {address, type, columns, rows, column_stride, row_stride}; }
  /// An operand that is left out stays so.
  constexpr View row_range(int64_t first, int64_t count) const { return *this ? part(first, count, columns) : View(); }
  constexpr View column_range(int64_t first, int64_t count) const {
    return *this ? moved(first * column_stride).part(0, rows, count) : View();
  }
  /// Whether each row is contiguous, and begins at a multiple of 16 bytes.
  constexpr bool is_aligned() const {
    return column_stride == 1 && address % 16 == 0 && (rows == 1 || row_stride * size_of(type) % 16 == 0);
  }
};

inline View view_of(const Tensor& t) {
  if (!t) return {};
  return View{reinterpret_cast<uintptr_t>(t.buffer->data), t.type, t.rows, t.columns, t.row_stride, t.column_stride}
      .moved(t.offset);
}

/// Calls `use<T>()` for the storage type `type`.
template <class Use>
void with_type(Type type, const Use& use) {
  if (type == Type::fp32) return use.template operator()<Type::fp32>();
  if (type == Type::bf16) return use.template operator()<Type::bf16>();
  use.template operator()<Type::fp16>();
}

class TensorCores;

struct Queue {
  cudaStream_t stream = nullptr;
  Scratch scratch;
  TensorCores* tensor_cores = nullptr;
  /// Words of device memory that are 0 between kernels, in which blocks count their arrival.
  static constexpr int kArrivalWords = 4096;
  uintptr_t arrivals = 0;
  int multiprocessors = 1;
  const LaunchInterceptor* interceptor = nullptr;

  /// A queue on which nothing runs. It learns what scratch memory and which algorithms the ops would need.
  Queue dry() const { return {stream, Scratch::counting(), tensor_cores, arrivals, multiprocessors}; }
  bool is_live() const { return !scratch.only_counts(); }

  /// Its rows begin at multiples of 16 bytes.
  View take_matrix(Type type, int64_t rows, int64_t columns) {
    const int64_t stride = round_up(columns, kVectorElements);
    return {scratch.take(rows * stride * size_of(type)), type, rows, columns, stride};
  }
  /// One row of structs, to be read with `at<T>`.
  template <class T>
  View take_array(int64_t count) {
    return {scratch.take(count * static_cast<int64_t>(sizeof(T))), Type::int64, 1, count};
  }
  void fill(uintptr_t address, int byte, int64_t bytes) const {
    if (is_live()) check(cudaMemsetAsync(reinterpret_cast<void*>(address), byte, bytes, stream), "clearing memory");
  }
};

/// Hands a launch to the queue's interceptor. `stub` is the kernel's host function, and `as_compiled` launches it.
void intercept(const Queue& queue, const void* stub, int64_t blocks, int threads, size_t shared_bytes,
               const void* parameter, const std::function<void()>& as_compiled);

void map(Function function, const View& out, const View& a, const View& b, const View& c, const Queue& queue);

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
void execute(const PagedAttention& op, Queue& queue);
void execute(const Scatter& op, Queue& queue);
void execute(const RowDigests& op, Queue& queue);
void execute(const CrossEntropy& op, Queue& queue);
/// Whether `sample` is a small copy of the gradient, which the fixed-point pass can make in its own launch.
bool can_ride(const Map& sample, const Accumulate& op);
void execute(const Accumulate& op, Queue& queue, const Map& sample = {});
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
