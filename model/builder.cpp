#include "model/builder.h"

namespace lockstep {

Builder::Builder(const Architecture& model, const ModelInputs& inputs, GradientSink sink)
    : model_(model), inputs_(inputs), layout_(model), sink_(std::move(sink)) {}

void Builder::forward(const std::string& name, const Op::Kind& kind, Piece piece) {
  list_.add("forward/" + place_ + "/" + name, kind, piece);
  list_.ops.back().set_math(inputs_.arithmetic.math);
}

void Builder::backward(const std::string& name, const Op::Kind& kind, Piece piece) {
  list_.add("backward/" + place_ + "/" + name, kind, piece);
  list_.ops.back().set_math(inputs_.arithmetic.math);
}

Tensor Builder::weight(const std::string& place, const std::string& role) const {
  const Parameter* parameter = layout_.find(place, role);
  return parameter != nullptr ? parameter->in(inputs_.weights) : Tensor();
}

void Builder::deliver(const std::string& role, const Tensor& gradient) {
  sink_(list_, *layout_.find(place_, role), gradient);
}

void Builder::column_sum(const std::string& role, ColumnSum op) {
  if (!weight(role)) return;
  op.out = gradient_of(weight(role));
  backward(role, op);
  deliver(role, op.out);
}

Tensor Builder::linear(const std::string& name, const Tensor& x, const Tensor& residual) {
  const Tensor matrix = weight(name + ".weight");
  const Tensor out = activation(matrix.rows);
  forward(name,
          Product{.out = out, .a = x, .b = matrix.transposed(), .bias = weight(name + ".bias"), .residual = residual});
  return out;
}

Tensor Builder::linear_backward(const std::string& name, const Tensor& x, const Tensor& gradient) {
  const Tensor matrix = weight(name + ".weight");
  column_sum(name + ".bias", {.terms = gradient});
  const Tensor matrix_gradient = gradient_of(matrix);
  backward(
      name + ".weight",
      Product{.out = matrix_gradient, .a = gradient.transposed(), .b = x, .chain = inputs_.arithmetic.chain_tokens});
  deliver(name + ".weight", matrix_gradient);
  const Tensor out = activation(matrix.columns);
  backward(name, Product{.out = out, .a = gradient, .b = matrix});
  return out;
}

Normed Builder::norm(const std::string& name, const Tensor& x, const Tensor& out) {
  const Tensor gain = weight(name + ".weight");
  const Normed normed{x, out ? out : activation(x.columns), temporary(Type::fp32, x.size() / gain.columns, 2)};
  forward(name, Norm{.out = normed.out,
                     .statistics = normed.statistics,
                     .x = x,
                     .gain = gain,
                     .bias = weight(name + ".bias"),
                     .centered = model_.centers_norms(),
                     .epsilon = static_cast<float>(model_.norm_epsilon)});
  return normed;
}

Tensor Builder::norm_backward(const std::string& name, const Normed& normed, const Tensor& gradient,
                              const Tensor& residual, const Tensor& out) {
  column_sum(name + ".weight", {.terms = gradient, .x = normed.x, .statistics = normed.statistics});
  column_sum(name + ".bias", {.terms = gradient});
  const Tensor result = out ? out : activation(gradient.columns);
  backward(name, NormBackward{.out = result,
                              .gradient = gradient,
                              .x = normed.x,
                              .statistics = normed.statistics,
                              .gain = weight(name + ".weight"),
                              .residual = residual,
                              .centered = model_.centers_norms()});
  return result;
}

DropoutSite Builder::dropout_site(int64_t site) const { return {sink_ ? static_cast<float>(model_.dropout) : 0, site}; }

Tensor Builder::dropout(const std::string& name, int64_t site, const Tensor& x, const Tensor& residual) {
  if (dropout_site(site).rate == 0) return x;
  const Tensor out = activation(x.columns);
  forward(name + ".dropout",
          Dropout{.out = out, .x = x, .residual = residual, .scalars = inputs_.scalars, .dropout = dropout_site(site)});
  return out;
}

Tensor Builder::dropout_backward(const std::string& name, int64_t site, const Tensor& gradient) {
  if (dropout_site(site).rate == 0) return gradient;
  const Tensor out = activation(gradient.columns);
  backward(name + ".dropout",
           Dropout{.out = out, .x = gradient, .scalars = inputs_.scalars, .dropout = dropout_site(site)});
  return out;
}

Tensor Builder::rejoin(const std::string& name, int64_t site, const Tensor& x, const Tensor& residual) {
  return dropout_site(site).rate == 0 ? linear(name, x, residual) : dropout(name, site, linear(name, x), residual);
}

Tensor Builder::rejoin_backward(const std::string& name, int64_t site, const Tensor& x, const Tensor& gradient) {
  return linear_backward(name, x, dropout_backward(name, site, gradient));
}

}  // namespace lockstep
