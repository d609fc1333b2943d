#include "kernels/ops/recompute.h"

#include <algorithm>
#include <map>
#include <set>

namespace lockstep {
namespace {

/// The layer of an op in `phase`, or nothing if it is in another phase or in no layer.
std::string layer_of(const Op& op, std::string_view phase) {
  return op.address.phase() == phase && op.address.is_in_a_layer() ? op.address.place() : "";
}

struct Layer {
  std::vector<Op> forward;
  std::set<const Buffer*> read_by_backward;
  std::map<const Buffer*, Buffer*> copies;
  bool repeated = false;
};

/// Those forward ops that the backward ops depend on, in order. The one that makes the layer's output is not.
std::vector<Op> needed_again(const Layer& layer) {
  std::set<const Buffer*> wanted = layer.read_by_backward;
  std::vector<Op> needed;
  for (auto op = layer.forward.rbegin(); op != layer.forward.rend(); ++op) {
    if (std::ranges::none_of(op->outputs(), [&](const Tensor& out) { return wanted.contains(out.buffer); })) continue;
    for (const Tensor& input : op->inputs()) wanted.insert(input.buffer);
    needed.insert(needed.begin(), *op);
  }
  return needed;
}

void point_at_copies(Op& op, const Layer& layer) {
  for (Tensor* tensor : op.operands()) {
    if (const auto copy = layer.copies.find(tensor->buffer); copy != layer.copies.end()) tensor->buffer = copy->second;
  }
}

void repeat_forward(Layer& layer, OpList& list) {
  for (Op& op : needed_again(layer)) {
    for (const Tensor& out : op.outputs()) {
      if (!layer.copies.contains(out.buffer)) layer.copies[out.buffer] = list.temporaries.add_bytes(out.buffer->bytes);
    }
    point_at_copies(op, layer);
    op.address = op.address.in_phase("recompute");
    list.ops.push_back(std::move(op));
  }
  layer.repeated = true;
}

}  // namespace

OpList with_recomputation(OpList list) {
  std::map<std::string, Layer> layers;
  for (const Op& op : list.ops) {
    if (const std::string name = layer_of(op, "forward"); !name.empty()) layers[name].forward.push_back(op);
    if (const std::string name = layer_of(op, "backward"); !name.empty()) {
      for (const Tensor& input : op.inputs()) layers[name].read_by_backward.insert(input.buffer);
    }
  }
  for (Op& op : std::exchange(list.ops, {})) {
    if (const std::string name = layer_of(op, "backward"); !name.empty()) {
      Layer& layer = layers[name];
      if (!layer.repeated) repeat_forward(layer, list);
      point_at_copies(op, layer);
    }
    list.ops.push_back(std::move(op));
  }
  return list;
}

}  // namespace lockstep
