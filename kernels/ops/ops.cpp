#include "kernels/ops/ops.h"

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

/// Null if the kind has none.
template <class Kinds>
auto* math_in(Kinds& kind) {
  using Pointer = decltype(&std::get<Product>(kind).math);
  return std::visit(
      [](auto& op) -> Pointer {
        if constexpr (requires { op.math; }) return &op.math;
        if constexpr (requires { op.shape; }) return &op.shape.math;
        return nullptr;
      },
      kind);
}

}  // namespace

std::string_view name_of(Math math) {
  static constexpr std::array kNames = {"portable", "tensor-core", "hopper", "ampere"};
  return kNames.at(static_cast<size_t>(math));
}

Math Op::math() const { return math_in(kind) != nullptr ? *math_in(kind) : Math::portable; }

void Op::set_math(Math math) {
  if (Math* own = math_in(kind)) *own = math;
}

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
