// Tries a way of multiplying at a product's real shape, strides and epilogue, on inputs whose result shows the order of
// the sums. The inputs repeat every few rows and columns, so that the host can work out every answer.
#pragma once

#include "kernels/cuda/products/products.h"
#include "kernels/math/order_pattern.h"
#include "kernels/ops/op_list.h"

namespace lockstep::gpu {

class OrderProbe {
 public:
  /// Takes memory for operands like those of `shape`. `queue` is the one that `backend` runs on.
  OrderProbe(const Products& shape, Math math, Backend& backend, const Queue& queue);

  const Products& products() const { return products_; }
  /// Whether `multiply`, which returns false if it cannot run, leaves the right bits in every output of `products`.
  bool is_passed_by(const std::function<bool()>& multiply);

 private:
  Backend& backend_;
  const Queue& queue_;
  Buffers buffers_;
  Products products_;
  Tensor earlier_, answers_, wrong_;
};

}  // namespace lockstep::gpu
