// Products by cuBLASLt, with FP32 accumulation. For tensor-core math its algorithms are chosen once and then pinned.
// For hopper and ampere math, any algorithm serves that passes the order probe.
#pragma once

#include "kernels/cuda/products/products.h"

namespace lockstep::gpu {

class TensorCores {
 public:
  /// The workspace, the alignments and the reduction scheme all steer the library's choice, so all are fixed.
  static constexpr int64_t kWorkspaceBytes = 32 << 20;

  TensorCores();
  TensorCores(const TensorCores&) = delete;
  TensorCores& operator=(const TensorCores&) = delete;
  ~TensorCores();

  /// The library's version, and any environment variable that changes its arithmetic.
  static std::string library_class();

  // For tensor-core math.

  /// Returns false, having done nothing, if no one call of cuBLASLt computes this.
  bool multiply(const Products& products, Queue& queue);
  [[noreturn]] static void give_up(const Products& products);
  /// Forgets all choices, and takes those of `known` from now on.
  void adopt(const Algorithms& known);
  /// Those used since.
  Algorithms used() const;

  // For hopper and ampere math.

  /// Returns false, having done nothing, unless an algorithm has passed the probe for this shape. A dry queue takes a
  /// shape that has not been probed for one that will pass, and notes it.
  bool multiply_in_order(const Products& products, Math math, Queue& queue);
  /// Probes the shapes that have been noted, and returns whether there were any. `queue` is `backend`'s own.
  bool probe(Backend& backend, const Queue& queue);
  void forget_noted();
  const ProbedProducts& probed() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep::gpu
