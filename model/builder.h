// The pieces that transformers are made of, each with its forward and backward ops side by side.
#pragma once

#include "model/transformer.h"

namespace lockstep {

/// What a norm's backward pass needs.
struct Normed {
  Tensor x{};
  Tensor out{};
  Tensor statistics{};
};

class Builder {
 public:
  /// Training if there is a `sink`.
  Builder(const Architecture& model, const ModelInputs& inputs, GradientSink sink = {});

  /// Names the layer, `embed` or `head` that the following ops and weights belong to.
  void enter(std::string place) { place_ = std::move(place); }
  void forward(const std::string& name, const Op::Kind& kind, Piece piece = {});
  void backward(const std::string& name, const Op::Kind& kind, Piece piece = {});
  void move(const std::string& name, const Op::Kind& kind) { list_.add({"move", place_, name}, kind); }
  OpList finish() { return std::move(list_); }

  Tensor temporary(Type type, int64_t rows, int64_t columns) { return list_.temporaries.add(type, rows, columns); }
  /// A row for each token, in the working precision.
  Tensor activation(int64_t columns) { return temporary(precision(), inputs_.tokens.rows, columns); }
  Type precision() const { return inputs_.weights.type; }

  /// Empty if the family has no such weight.
  Tensor weight(const std::string& role) const { return weight(place_, role); }
  Tensor weight(const std::string& place, const std::string& role) const;
  Tensor gradient_of(const Tensor& weight) { return temporary(precision(), weight.rows, weight.columns); }
  void deliver(const std::string& role, const Tensor& gradient);

  Tensor linear(const std::string& name, const Tensor& x, const Tensor& residual = {});
  Tensor linear_backward(const std::string& name, const Tensor& x, const Tensor& gradient);

  /// Writes to `out` if that is given.
  Normed norm(const std::string& name, const Tensor& x, const Tensor& out = {});
  Tensor norm_backward(const std::string& name, const Normed& normed, const Tensor& gradient, const Tensor& residual,
                       const Tensor& out = {});

  /// A rate of 0 outside training.
  DropoutSite dropout_site(int64_t site) const;
  /// Without dropout these add no op and return their argument.
  Tensor dropout(const std::string& name, int64_t site, const Tensor& x, const Tensor& residual = {});
  Tensor dropout_backward(const std::string& name, int64_t site, const Tensor& gradient);

  /// residual + dropout(linear(x)), the end of each half of a layer.
  Tensor rejoin(const std::string& name, int64_t site, const Tensor& x, const Tensor& residual);
  Tensor rejoin_backward(const std::string& name, int64_t site, const Tensor& x, const Tensor& gradient);

 private:
  void column_sum(const std::string& role, ColumnSum op);

  const Architecture& model_;
  const ModelInputs& inputs_;
  Layout layout_;
  GradientSink sink_;
  std::string place_;
  OpList list_;
};

}  // namespace lockstep
