#include "kernels/ops.h"

#include <algorithm>

namespace lockstep {
namespace {

template <class Kind, class Members>
std::vector<Tensor> present(const Kind& kind, const Members& members) {
  std::vector<Tensor> tensors;
  for (const auto member : members) {
    if (kind.*member) tensors.push_back(kind.*member);
  }
  return tensors;
}

}  // namespace

std::vector<Tensor> Op::inputs() const {
  return std::visit([](const auto& op) { return present(op, op.inputs); }, kind);
}

std::vector<Tensor> Op::outputs() const {
  return std::visit([](const auto& op) { return present(op, op.outputs); }, kind);
}

std::vector<Tensor*> Op::operands() {
  std::vector<Tensor*> tensors;
  const auto add = [&](Tensor& tensor) {
    if (tensor && std::ranges::find(tensors, &tensor) == tensors.end()) tensors.push_back(&tensor);
  };
  std::visit(
      [&](auto& op) {
        for (const auto member : op.outputs) add(op.*member);
        for (const auto member : op.inputs) add(op.*member);
      },
      kind);
  return tensors;
}

}  // namespace lockstep
