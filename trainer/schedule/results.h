// All that the host needs from a step lies side by side on the device, so that one read fetches it.
#pragma once

#include <cstring>

#include "trainer/schedule/step_ops.h"

namespace lockstep {

/// A row for each microbatch's results, counted downward in memory, and then those of the whole step. It serves as a
/// back end from which the fetched copy of the selected row can be read.
class ResultTable : public WrappingBackend {
 public:
  /// `ops` must have its memory.
  ResultTable(Backend& backend, const StepOps& ops)
      : WrappingBackend(backend), ops_(ops), row_(ops.loss_sum.buffer->data), row_bytes_(ops.row_bytes()) {}

  int64_t rows() const { return 1 + ops_.further_rows->bytes / row_bytes_; }

  /// The microbatch's tensors lie in that row from now on. Between steps it is row 0.
  void select(int64_t row) {
    const int64_t shift = (std::exchange(selected_, row) - row) * row_bytes_;
    for (Buffer* buffer : ops_.microbatch_results) buffer->data += shift;
  }

  /// Waits for the device, and copies the step's results with those of the first `rows` microbatches.
  void fetch(int64_t rows) {
    first_ = row_ - (rows - 1) * row_bytes_;
    Buffer all{ops_.digests.at() + ops_.digests.buffer->bytes - first_, first_};
    copy_.resize(all.bytes);
    inner().read(dense_view(all, Type::int32, 1, all.bytes / size_of(Type::int32)), copy_);
  }

  void read(const Tensor& tensor, std::span<std::byte> bytes) override {
    const int64_t offset = tensor.at() - first_;
    require(tensor.is_dense() && offset >= 0 && offset + bytes.size() <= copy_.size(), "a result has been fetched");
    std::memcpy(bytes.data(), copy_.data() + offset, bytes.size());
  }

 private:
  const StepOps& ops_;
  std::byte* row_;
  int64_t row_bytes_;
  int64_t selected_ = 0;
  std::byte* first_ = nullptr;
  Bytes copy_;
};

}  // namespace lockstep
