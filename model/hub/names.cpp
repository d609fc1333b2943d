#include "model/hub/names.h"

#include <cctype>

namespace lockstep {
namespace {

/// A module of theirs and how many of our rows it has; 0 means all.
using Modules = std::vector<std::pair<std::string, int64_t>>;

std::map<std::string, Modules> modules_of(const Architecture& model) {
  if (model.family == Family::gpt2) {
    return {{"tokens", {{"wte", 0}}},
            {"positions", {{"wpe", 0}}},
            {"attention.norm", {{"ln_1", 0}}},
            {"attention.qkv", {{"attn.c_attn", 0}}},
            {"attention.out", {{"attn.c_proj", 0}}},
            {"mlp.norm", {{"ln_2", 0}}},
            {"mlp.up", {{"mlp.c_fc", 0}}},
            {"mlp.down", {{"mlp.c_proj", 0}}},
            {"norm", {{"ln_f", 0}}}};
  }
  return {{"tokens", {{"embed_tokens", 0}}},
          {"attention.norm", {{"input_layernorm", 0}}},
          {"attention.qkv",
           {{"self_attn.q_proj", model.query_width()},
            {"self_attn.k_proj", model.key_width()},
            {"self_attn.v_proj", model.key_width()}}},
          {"attention.q_norm", {{"self_attn.q_norm", 0}}},
          {"attention.k_norm", {{"self_attn.k_norm", 0}}},
          {"attention.out", {{"self_attn.o_proj", 0}}},
          {"mlp.norm", {{"post_attention_layernorm", 0}}},
          {"mlp.up", {{"mlp.gate_proj", model.hidden}, {"mlp.up_proj", model.hidden}}},
          {"mlp.down", {{"mlp.down_proj", 0}}},
          {"norm", {{"norm", 0}}}};
}

}  // namespace

std::vector<int64_t> HubTensor::shape() const {
  if (!parameter.is_matrix) return {rows};
  return transposed ? std::vector{parameter.columns, rows} : std::vector{rows, parameter.columns};
}

std::vector<float> HubTensor::reordered(std::vector<float> values, bool to_ours) const {
  if (!transposed) return values;
  const int64_t from_rows = to_ours ? parameter.columns : rows, from_columns = size() / from_rows;
  std::vector<float> turned(values.size());
  for (int64_t r = 0; r < from_rows; ++r) {
    for (int64_t c = 0; c < from_columns; ++c) turned[c * from_rows + r] = values[r * from_columns + c];
  }
  return turned;
}

std::string hub_prefix(Family family) { return family == Family::gpt2 ? "transformer." : "model."; }

std::vector<HubTensor> hub_tensors(const Architecture& model, const std::string& prefix) {
  const bool gpt2 = model.family == Family::gpt2;
  const auto modules = modules_of(model);
  const Layout layout(model);
  std::vector<HubTensor> tensors;
  for (const Parameter& parameter : layout.parameters()) {
    if (parameter.role == "logits.weight") {
      tensors.push_back({std::string(kHubHeadName), parameter, 0, parameter.rows});
      continue;
    }
    const size_t dot = parameter.role.rfind('.');
    const std::string suffix = dot == std::string::npos ? ".weight" : parameter.role.substr(dot);
    const bool in_layer = std::isdigit(parameter.place[0]) != 0;
    const std::string path = in_layer ? prefix + (gpt2 ? "h." : "layers.") + parameter.place + "." : prefix;
    int64_t first_row = 0;
    for (const auto& [module, rows] : modules.at(parameter.role.substr(0, dot))) {
      tensors.push_back({std::string(path).append(module).append(suffix), parameter, first_row,
                         rows != 0             ? rows
                         : parameter.is_matrix ? parameter.rows
                                               : parameter.columns,
                         gpt2 && in_layer && parameter.is_matrix});
      first_row += rows;
    }
  }
  return tensors;
}

bool is_hub_buffer(std::string_view name) {
  return name.ends_with(".attn.bias") || name.ends_with(".attn.masked_bias") || name.ends_with(".rotary_emb.inv_freq");
}

}  // namespace lockstep
