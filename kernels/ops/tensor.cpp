#include "kernels/ops/tensor.h"

#include <array>
#include <cstring>

#include "kernels/numbers/storage.h"
#include "kernels/support/error.h"

namespace lockstep {

std::string_view name_of(Type type) {
  static constexpr std::array kNames = {"fp32", "bf16", "fp16", "fp64", "int32", "int64"};
  return kNames.at(static_cast<size_t>(type));
}

Tensor Tensor::row_range(int64_t first, int64_t count) const {
  require(first >= 0 && count >= 0 && first + count <= rows, "a view lies inside its tensor");
  Tensor view = *this;
  view.offset += first * row_stride;
  view.rows = count;
  return view;
}

Tensor Tensor::column_range(int64_t first, int64_t count) const {
  return transposed().row_range(first, count).transposed();
}

Tensor Tensor::transposed() const {
  Tensor view = *this;
  std::swap(view.rows, view.columns);
  std::swap(view.row_stride, view.column_stride);
  return view;
}

Tensor Tensor::reshaped(int64_t new_rows, int64_t new_columns) const {
  require(is_dense() && new_rows * new_columns == size(), "a reshaped tensor is dense and keeps its size");
  Tensor view = dense_view(*buffer, type, new_rows, new_columns);
  view.offset = offset;
  return view;
}

float load_value(Type type, const std::byte* address) {
  if (type == Type::fp32) {
    float value = 0;
    std::memcpy(&value, address, sizeof value);
    return value;
  }
  uint16_t bits = 0;
  std::memcpy(&bits, address, sizeof bits);
  return type == Type::bf16 ? from_bf16(bits) : from_fp16(bits);
}

float rounded_to(Type type, float value) {
  return type == Type::fp32 ? value : type == Type::bf16 ? from_bf16(to_bf16(value)) : from_fp16(to_fp16(value));
}

void store_value(Type type, std::byte* address, float value) {
  if (type == Type::fp32) {
    std::memcpy(address, &value, sizeof value);
    return;
  }
  const uint16_t bits = type == Type::bf16 ? to_bf16(value) : to_fp16(value);
  std::memcpy(address, &bits, sizeof bits);
}

}  // namespace lockstep
