// One op with its inputs and its expected outputs, which any back end can be asked to reproduce.
#pragma once

#include <optional>

#include "kernels/ops/op_list.h"

namespace lockstep {

/// The first element at which a back end's output differs from the expected one.
struct Mismatch {
  std::string address;
  int64_t output = 0;
  int64_t element = 0;
  uint64_t expected = 0;
  uint64_t observed = 0;
};

std::string describe(const Mismatch& mismatch);

/// The bits of one of the elements in `bytes`. Every NaN of a storage type gives the same.
uint64_t element_bits(Type type, const Bytes& bytes, int64_t index);

/// A case as plain values. Each tensor is dense, row by row, and a transposed view is kept as it lies in memory.
struct CaseData {
  /// JSON.
  std::string op;
  std::vector<Bytes> inputs;
  std::vector<Bytes> expected;
  auto fields() { return std::tie(op, inputs, expected); }
};

/// The view in which `CaseData` holds `tensor`.
inline Tensor as_stored(const Tensor& tensor) { return tensor.column_stride == 1 ? tensor : tensor.transposed(); }

class Case {
 public:
  /// Runs `op` on `backend`, and keeps what went in and what came out. Strides and aliasing are kept too, and nothing
  /// that lies between the operands' elements.
  Case(Backend& backend, const Op& op);
  explicit Case(CaseData data);

  const Op& op() const { return op_; }
  const std::vector<Bytes>& expected() const { return expected_; }
  CaseData data() const;

  /// Gives the operands memory on `backend`, which `run` then uses as often as it is called.
  void load(Backend& backend);
  std::vector<Bytes> run(Backend& backend) const;
  std::optional<Mismatch> compare(const std::vector<Bytes>& outputs) const;
  /// All three in turn.
  std::optional<Mismatch> check(Backend& backend);

 private:
  friend void load_together(std::vector<Case>& cases, Backend& backend);

  Buffers buffers_;
  Op op_;
  std::vector<Bytes> inputs_;
  std::vector<Bytes> expected_;
};

/// Like `load`, in one allocation that they all use in turn.
void load_together(std::vector<Case>& cases, Backend& backend);

}  // namespace lockstep
