// Tensors are two-dimensional views into buffers. They own nothing and are cheap to copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace lockstep {

enum class Type : uint8_t { fp32, bf16, fp16, fp64, int32, int64 };

constexpr int64_t size_of(Type type) {
  if (type == Type::bf16 || type == Type::fp16) return 2;
  return type == Type::fp32 || type == Type::int32 ? 4 : 8;
}
/// Whether `type` is one of those that `train.precision` offers, which all widen to FP32 exactly.
constexpr bool is_storage_type(Type type) { return type == Type::fp32 || type == Type::bf16 || type == Type::fp16; }
std::string_view name_of(Type type);

constexpr int64_t divide_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
constexpr int64_t round_up(int64_t value, int64_t unit) { return divide_up(value, unit) * unit; }

/// A stretch of a back end's memory. Op lists are built before any is allocated, so `data` is bound later.
struct Buffer {
  int64_t bytes = 0;
  std::byte* data = nullptr;
};

struct Tensor {
  Buffer* buffer = nullptr;
  Type type = Type::fp32;
  // In elements.
  int64_t offset = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 1;

  /// False for an optional operand that is left out.
  explicit operator bool() const { return buffer != nullptr; }
  int64_t size() const { return rows * columns; }
  int64_t bytes() const { return size() * size_of(type); }
  bool is_dense() const { return column_stride == 1 && (rows == 1 || row_stride == columns); }
  /// The elements from the first of the view to its last, gaps included.
  int64_t extent() const { return size() == 0 ? 0 : (rows - 1) * row_stride + (columns - 1) * column_stride + 1; }

  Tensor row_range(int64_t first, int64_t count) const;
  Tensor column_range(int64_t first, int64_t count) const;
  Tensor transposed() const;
  /// The same elements of a dense tensor in another shape.
  Tensor reshaped(int64_t new_rows, int64_t new_columns) const;

  /// The address of an element, in the back end's memory.
  template <class T = std::byte>
  T* at(int64_t row = 0, int64_t column = 0) const {
    return reinterpret_cast<T*>(buffer->data + (offset + row * row_stride + column * column_stride) * size_of(type));
  }
};

/// A dense view of `buffer` from its start.
inline Tensor dense_view(Buffer& buffer, Type type, int64_t rows, int64_t columns) {
  return {.buffer = &buffer, .type = type, .rows = rows, .columns = columns, .row_stride = columns};
}

/// Reads or writes one value of a storage type in host memory. Writing rounds to nearest, ties to even.
float load_value(Type type, const std::byte* address);
void store_value(Type type, std::byte* address, float value);
/// What `value` becomes when it is stored as `type`.
float rounded_to(Type type, float value);

}  // namespace lockstep
