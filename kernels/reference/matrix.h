// A dense FP32 copy of a tensor, so that the reference ops can be written without types or strides.
#pragma once

#include <vector>

#include "kernels/math/tensor_core.h"
#include "kernels/numbers/philox.h"
#include "kernels/ops/backend.h"

namespace lockstep::reference {

class Matrix {
 public:
  Matrix(int64_t rows, int64_t columns) : columns_(columns), values_(rows * columns) {}

  /// Empty for an operand that is left out. With `width`, each row of the copy is one segment of the tensor.
  explicit Matrix(const Tensor& tensor, int64_t width = 0) : columns_(width != 0 ? width : tensor.columns) {
    values_.reserve(tensor.size());
    for (int64_t r = 0; r < tensor.rows; ++r) {
      for (int64_t c = 0; c < tensor.columns; ++c) values_.push_back(load_value(tensor.type, tensor.at(r, c)));
    }
  }

  int64_t rows() const { return std::ssize(values_) / columns_; }
  int64_t columns() const { return columns_; }
  float& operator()(int64_t row, int64_t column) { return values_[row * columns_ + column]; }
  float operator()(int64_t row, int64_t column) const { return values_[row * columns_ + column]; }

  void store(const Tensor& tensor) const {
    require(tensor.size() == std::ssize(values_), "an op's output has the size of its result");
    for (int64_t r = 0; r < tensor.rows; ++r) {
      for (int64_t c = 0; c < tensor.columns; ++c) {
        store_value(tensor.type, tensor.at(r, c), values_[r * tensor.columns + c]);
      }
    }
  }

 private:
  int64_t columns_;
  std::vector<float> values_;
};

/// A copy of a tensor whose rows are operands of tensor-core blocks.
class Factors {
 public:
  explicit Factors(const Tensor& tensor) : columns_(tensor.columns) {
    factors_.reserve(tensor.size());
    for (int64_t r = 0; r < tensor.rows; ++r) {
      for (int64_t c = 0; c < columns_; ++c)
        factors_.emplace_back(tensor.type, load_value(tensor.type, tensor.at(r, c)));
    }
  }

  std::span<const Factor> row(int64_t number) const { return std::span(factors_).subspan(number * columns_, columns_); }

 private:
  int64_t columns_;
  std::vector<Factor> factors_;
};

/// The dropout factors of one row: all 1 if there is no dropout.
inline std::vector<float> dropout_factors(const DropoutSite& dropout, const Tensor& scalars, int64_t row,
                                          int64_t count) {
  std::vector<float> factors(count, 1);
  if (dropout.rate > 0) {
    const DropoutMask mask(struct_in<MicrobatchScalars>(scalars).dropout_key, dropout.site, dropout.rate);
    mask.fill_row(row, count, factors.data());
  }
  return factors;
}

/// In hopper and ampere math.
void attend_in_blocks(const Attention& op);
void attend_in_blocks(const AttentionBackward& op);

void execute(const Embed& op);
void execute(const EmbedBackward& op);
void execute(const Product& op);
void execute(const Norm& op);
void execute(const NormBackward& op);
void execute(const ColumnSum& op);
void execute(const Map& op);
void execute(const Dropout& op);
void execute(const Rope& op);
void execute(const Attention& op);
void execute(const AttentionBackward& op);
void execute(const PagedAttention& op);
void execute(const Scatter& op);
void execute(const CrossEntropy& op);
void execute(const Accumulate& op);
void execute(const CheckSum& op);
void execute(const Total& op);
void execute(const RowMoments& op);
void execute(const AdamW& op);
void execute(const TakeDigest& op);
void execute(const RowDigests& op);
void execute(const Clear& op);
inline void execute(const Hold&) {}

}  // namespace lockstep::reference
