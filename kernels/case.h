// One op with its inputs and its expected outputs, which any back end can be asked to reproduce.
#pragma once

#include <optional>

#include "kernels/op_list.h"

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

class Case {
 public:
  /// Runs `op` on `backend`, and keeps what went in and what came out. Strides and aliasing are kept too.
  Case(Backend& backend, const Op& op);

  /// All NaNs count as equal.
  std::optional<Mismatch> check(Backend& backend);

 private:
  Op op_;
  Buffers buffers_;
  std::vector<Bytes> before_;
  std::vector<Bytes> expected_;
};

}  // namespace lockstep
