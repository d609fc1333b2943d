// Products by cuBLASLt, with FP32 accumulation and algorithms that are chosen once and then pinned.
#pragma once

#include "kernels/cuda/queue.h"

namespace lockstep::gpu {

class TensorCores {
 public:
  TensorCores();
  TensorCores(const TensorCores&) = delete;
  TensorCores& operator=(const TensorCores&) = delete;
  ~TensorCores();

  /// The library's version, and any environment variable that changes its arithmetic.
  static std::string library_class();

  /// Returns false, having done nothing, if no one call of cuBLASLt computes this.
  bool multiply(const Products& products, Queue& queue);

  [[noreturn]] static void give_up(const Products& products);

  /// Forgets all choices, and takes those of `known` from now on.
  void adopt(const Algorithms& known);
  /// Those used since.
  Algorithms used() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep::gpu
