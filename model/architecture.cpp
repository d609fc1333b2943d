#include "model/architecture.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "kernels/numbers/philox.h"
#include "kernels/numbers/portable.h"

namespace lockstep {
namespace {

constexpr double kDeviation = 0.02;

std::vector<Parameter> list_parameters(const Architecture& model) {
  std::vector<Parameter> all;
  const auto norm = [&](const std::string& place, const std::string& name, int64_t width) {
    all.push_back({place, name + ".weight", 1, width, false, 1});
    if (model.has_biases()) all.push_back({place, name + ".bias", 1, width});
  };
  const auto linear = [&](const std::string& place, const std::string& name, int64_t outputs, int64_t inputs,
                          double deviation) {
    all.push_back({place, name + ".weight", outputs, inputs, true, 0, deviation});
    if (name == "attention.qkv" ? model.has_qkv_bias() : model.has_biases())
      all.push_back({place, name + ".bias", 1, outputs});
  };
  // What writes to the residual stream starts smaller, since 2 x layers such terms add up there.
  const double residual_deviation = kDeviation / std::sqrt(2.0 * static_cast<double>(model.layers));

  all.push_back({"embed", "tokens", model.vocab, model.width, true, 0, kDeviation});
  if (!model.rotates()) all.push_back({"embed", "positions", model.positions, model.width, true, 0, kDeviation});
  for (int64_t layer = 0; layer < model.layers; ++layer) {
    const std::string place = std::to_string(layer);
    norm(place, "attention.norm", model.width);
    linear(place, "attention.qkv", model.query_width() + 2 * model.key_width(), model.width, kDeviation);
    if (model.norms_heads()) {
      norm(place, "attention.q_norm", model.head_size);
      norm(place, "attention.k_norm", model.head_size);
    }
    linear(place, "attention.out", model.width, model.query_width(), residual_deviation);
    norm(place, "mlp.norm", model.width);
    linear(place, "mlp.up", (model.gates_mlp() ? 2 : 1) * model.hidden, model.width, kDeviation);
    linear(place, "mlp.down", model.width, model.hidden, residual_deviation);
  }
  norm("head", "norm", model.width);
  if (!model.tied) all.push_back({"head", "logits.weight", model.vocab, model.width, true, 0, kDeviation});
  return all;
}

/// Box and Muller's transform: two normal values from two uniform ones.
std::array<double, 2> normal_pair(uint64_t seed, int64_t parameter, int64_t pair) {
  const auto [first, second] = random_bits(seed, Purpose::weights, parameter, pair);
  const double radius = std::sqrt(-2 * portable::log(1 - unit_interval(first)));
  const double angle = 2 * portable::kPi * unit_interval(second);
  return {radius * portable::cos(angle), radius * portable::sin(angle)};
}

/// YaRN's share of a pair's own frequency, which falls in a line over the pairs' numbers.
double kept_by_yarn(const Architecture& model, int64_t pair) {
  const auto size = static_cast<double>(model.head_size);
  const auto pair_with = [&](double turns) {
    const double wavelength = static_cast<double>(model.rope_original_context) / turns;
    return size * portable::log(wavelength / (2 * portable::kPi)) / (2 * portable::log(model.rope_theta));
  };
  double first = pair_with(model.rope_high_frequency), last = pair_with(model.rope_low_frequency);
  first = std::max(model.rope_truncate ? std::floor(first) : first, 0.0);
  last = std::min(model.rope_truncate ? std::ceil(last) : last, size - 1);
  return 1 - std::clamp((static_cast<double>(pair) - first) / (first == last ? 0.001 : last - first), 0.0, 1.0);
}

double rope_frequency(const Architecture& model, int64_t pair) {
  const double exponent = 2 * static_cast<double>(pair) / static_cast<double>(model.head_size);
  const double frequency = portable::exp(-exponent * portable::log(model.rope_theta));
  if (model.rope_factor == 1) return frequency;
  if (model.rope_scaling == RopeScaling::linear) return frequency / model.rope_factor;
  const double turns = static_cast<double>(model.rope_original_context) * frequency / (2 * portable::kPi);
  const double kept =
      model.rope_scaling == RopeScaling::yarn
          ? kept_by_yarn(model, pair)
          : std::clamp((turns - model.rope_low_frequency) / (model.rope_high_frequency - model.rope_low_frequency), 0.0,
                       1.0);
  return (1 - kept) * frequency / model.rope_factor + kept * frequency;
}

}  // namespace

std::string describe_positions(const Architecture& model) {
  return std::to_string(model.positions) + " positions" +
         (model.sliding_window == model.positions
              ? ", which are its sliding_window; Lockstep does not implement sliding-window attention"
              : "");
}

std::string Parameter::name() const { return (std::isdigit(place[0]) != 0 ? "layer." : "") + place + "." + role; }

Layout::Layout(const Architecture& model) : parameters_(list_parameters(model)) {
  std::stable_partition(parameters_.begin(), parameters_.end(), [](const Parameter& p) { return p.is_matrix; });
  for (Parameter& parameter : parameters_) {
    parameter.index = std::ssize(by_name_);
    parameter.offset = size_;
    by_name_[{parameter.place, parameter.role}] = parameter.index;
    size_ += parameter.size();
    if (parameter.is_matrix) decayed_ = size_;
  }
}

const Parameter* Layout::find(const std::string& place, const std::string& role) const {
  const auto found = by_name_.find({place, role});
  return found == by_name_.end() ? nullptr : &parameters_[found->second];
}

const Parameter& Layout::at(int64_t index) const {
  return *(std::ranges::upper_bound(parameters_, index, {}, &Parameter::offset) - 1);
}

void initialize_parameter(const Parameter& parameter, uint64_t seed, int64_t first, std::span<float> values) {
  std::ranges::fill(values, static_cast<float>(parameter.mean));
  for (int64_t i = -(first % 2); parameter.deviation > 0 && i < std::ssize(values); i += 2) {
    const auto [even, odd] = normal_pair(seed, parameter.index, (first + i) / 2);
    if (i >= 0) values[i] = static_cast<float>(parameter.deviation * even);
    if (i + 1 < std::ssize(values)) values[i + 1] = static_cast<float>(parameter.deviation * odd);
  }
}

std::vector<float> rope_angles(const Architecture& model, int64_t length) {
  const int64_t half = model.head_size / 2;
  const double scale = model.rope_scaling != RopeScaling::yarn ? 1
                       : model.rope_attention_factor > 0       ? model.rope_attention_factor
                                                               : 1 + 0.1 * portable::log(model.rope_factor);
  std::vector<float> table(length * model.head_size);
  for (int64_t pair = 0; pair < half; ++pair) {
    const double frequency = rope_frequency(model, pair);
    for (int64_t position = 0; position < length; ++position) {
      const double angle = static_cast<double>(position) * frequency;
      table[position * model.head_size + pair] = static_cast<float>(scale * portable::cos(angle));
      table[position * model.head_size + half + pair] = static_cast<float>(scale * portable::sin(angle));
    }
  }
  return table;
}

}  // namespace lockstep
