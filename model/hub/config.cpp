#include "model/hub/config.h"

#include <algorithm>

#include "kernels/numbers/portable.h"
#include "kernels/support/error.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

constexpr int64_t kLongestDefaultContext = 1024;

/// Hands out the settings of one mapping. transformers ignores those that it does not know, and so do we.
class Settings {
 public:
  Settings(const Value& json, std::string source, std::string prefix = "")
      : json_(json), source_(std::move(source)), prefix_(std::move(prefix)) {
    if (json.kind() != Value::Kind::map)
      refuse("{}: {}must be a mapping", source_, prefix_.empty() ? "" : "'" + prefix_ + "' ");
  }

  const Value& take(const std::string& key) const { return json_[key]; }
  /// Even with a null, which for some keys means something else than their absence.
  bool has(const std::string& key) const { return std::ranges::count(json_.members(), key, &Value::Member::key) > 0; }

  int64_t size(const std::string& key, std::optional<int64_t> fallback = {}) const {
    const Value& value = take(key);
    if (value.is_null() && fallback) return *fallback;
    if (value.kind() != Value::Kind::integer || value.integer() < 1 || value.integer() > (1 << 24))
      wrong(key, "a size from 1 to 16,777,216");
    return value.integer();
  }

  double real(const std::string& key, std::optional<double> fallback = {}) const {
    const Value& value = take(key);
    if (value.is_null() && fallback) return *fallback;
    if (value.kind() != Value::Kind::integer && value.kind() != Value::Kind::real) wrong(key, "a number");
    return value.real();
  }

  bool flag(const std::string& key, bool fallback) const {
    const Value& value = take(key);
    if (!value.is_null() && value.kind() != Value::Kind::boolean) wrong(key, "true or false");
    return value.is_null() ? fallback : value.boolean();
  }

  /// Refuses anything but one of `accepted`, or no value at all.
  void only(const std::string& key, const std::vector<Value>& accepted) const {
    const Value& value = take(key);
    std::vector<std::string> words;
    words.reserve(accepted.size());
    for (const Value& one : accepted) words.push_back(to_json(one));
    if (!value.is_null() && std::ranges::count(words, to_json(value)) == 0)
      unimplemented(key, "only " + join(words, " or "));
  }

  [[noreturn]] void unimplemented(const std::string& key, const std::string& remark) const {
    refuse("{}: '{}' is {}, which Lockstep does not implement ({})", source_, name(key),
           to_json(json_[key]).substr(0, 100), remark);
  }

  const std::string& source() const { return source_; }

 private:
  std::string name(const std::string& key) const { return prefix_.empty() ? key : prefix_ + "." + key; }
  [[noreturn]] void wrong(const std::string& key, std::string_view expected) const {
    refuse("{}: '{}' must be {}, not {}", source_, name(key), expected, to_json(json_[key]).substr(0, 100));
  }

  const Value& json_;
  std::string source_;
  std::string prefix_;
};

void read_gpt2(const Settings& settings, Architecture& model, bool own_dropout) {
  // The names that other families use win.
  model.layers = settings.size("num_hidden_layers", settings.size("n_layer", 12));
  model.heads = model.key_heads = settings.size("num_attention_heads", settings.size("n_head", 12));
  model.width = settings.size("hidden_size", settings.size("n_embd", 768));
  model.head_size = std::max<int64_t>(1, model.width / model.heads);
  model.hidden = settings.size("n_inner", 4 * model.width);
  model.positions = settings.size("max_position_embeddings", settings.size("n_positions", 1024));
  model.vocab = settings.size("vocab_size", 50257);
  model.tied = settings.flag("tie_word_embeddings", true);
  model.norm_epsilon = settings.real("layer_norm_epsilon", 1e-5);
  settings.only("activation_function",
                {"gelu_new", "gelu_pytorch_tanh", "gelu_fast", "gelu_accurate", "gelu_python_tanh"});
  settings.only("add_cross_attention", {false});
  settings.only("scale_attn_weights", {true});
  settings.only("scale_attn_by_inverse_layer_idx", {false});
  model.dropout = settings.real("resid_pdrop", 0.1);
  for (const char* key : {"embd_pdrop", "attn_pdrop"}) {
    if (settings.real(key, 0.1) != model.dropout && !own_dropout) {
      settings.unimplemented(
          key, "it has one dropout rate, and this differs from resid_pdrop; choose one with model.dropout");
    }
  }
}

void read_yarn(const Settings& settings, Architecture& model) {
  const auto or_else = [&](const char* key, double usual) {
    return settings.real(key, 0) != 0 ? settings.real(key) : usual;
  };
  model.rope_factor =
      settings.real("factor", static_cast<double>(model.positions) / static_cast<double>(model.rope_original_context));
  model.rope_high_frequency = or_else("beta_fast", 32);
  model.rope_low_frequency = or_else("beta_slow", 1);
  model.rope_truncate = settings.flag("truncate", !settings.has("truncate"));
  const double over = or_else("mscale", 0), under = or_else("mscale_all_dim", 0);
  const double growth = model.rope_factor > 1 ? 0.1 * portable::log(model.rope_factor) : 0;
  model.rope_attention_factor =
      settings.real("attention_factor", over != 0 && under != 0 ? (1 + over * growth) / (1 + under * growth) : 0);
  if (!settings.take("attention_factor").is_null() && model.rope_attention_factor <= 0)
    settings.unimplemented("attention_factor", "only above 0");
}

/// The older key wins whole over the newer.
const char* rope_key(const Value& json) {
  return json["rope_scaling"].is_null() || to_json(json["rope_scaling"]) == "{}" ? "rope_parameters" : "rope_scaling";
}

std::string rope_type(const Value& rope) {
  const Value& type = rope["rope_type"].is_null() ? rope["type"] : rope["rope_type"];
  return type.kind() == Value::Kind::text ? type.text() : "default";
}

void read_rope(const Settings& outer, const std::string& key, Architecture& model) {
  model.rope_theta = outer.real("rope_theta", 10000);
  outer.only("partial_rotary_factor", {1, 1.0});
  if (outer.take(key).is_null()) return;
  const Settings settings(outer.take(key), outer.source(), key);
  for (const auto& [name, value] : outer.take(key).members()) {
    if (value.kind() == Value::Kind::map) settings.unimplemented(name, "every layer has the same rotations");
  }
  model.rope_theta = settings.real("rope_theta", model.rope_theta);
  settings.only("partial_rotary_factor", {1, 1.0});
  settings.only(settings.take("rope_type").is_null() ? "type" : "rope_type",
                {"default", "llama3", "linear", "yarn", "dynamic"});
  // Dynamic scaling begins only beyond max_position_embeddings.
  const auto* scaling = std::ranges::find(kRopeScalingNames, rope_type(outer.take(key)));
  if (scaling == kRopeScalingNames.end()) return;
  model.rope_scaling = static_cast<RopeScaling>(scaling - kRopeScalingNames.begin());
  if (model.rope_scaling != RopeScaling::yarn) model.rope_factor = settings.real("factor");
  if (model.rope_scaling == RopeScaling::linear) return;
  model.rope_original_context = outer.size("original_max_position_embeddings",
                                           settings.size("original_max_position_embeddings", model.positions));
  if (model.rope_scaling == RopeScaling::yarn) return read_yarn(settings, model);
  model.rope_low_frequency = settings.real("low_freq_factor");
  model.rope_high_frequency = settings.real("high_freq_factor");
}

/// Up to the length of its window, a layer that slides computes what ours does.
void read_window(const Settings& settings, Architecture& model) {
  constexpr int64_t kUsualWindow = 4096, kUsualFullLayers = 28;
  bool slides = model.family == Family::mistral;
  if (model.family == Family::qwen2 || model.family == Family::qwen3) {
    const Value& types = settings.take("layer_types");
    slides =
        types.is_null() && settings.real("max_window_layers", kUsualFullLayers) < static_cast<double>(model.layers);
    for (const Value& type :
         types.is_null() || types.kind() == Value::Kind::list ? items_or_none(types) : std::span(&types, 1)) {
      const std::string name = to_json(type);
      if (name != R"("full_attention")" && name != R"("sliding_attention")")
        settings.unimplemented("layer_types", "only full_attention");
      slides |= name == R"("sliding_attention")";
    }
    slides &= settings.flag("use_sliding_window", false);
  }
  const int64_t window =
      !slides ? model.positions
              : settings.size("sliding_window", settings.has("sliding_window") ? model.positions : kUsualWindow);
  if (window < model.positions) model.positions = model.sliding_window = window;
}

/// What transformers takes for a key that is missing.
struct Usual {
  int64_t key_heads, hidden, positions, vocab;
};

void read_rotary_family(const Settings& settings, const Value& json, Architecture& model, bool own_dropout) {
  const bool is_qwen = model.family == Family::qwen2 || model.family == Family::qwen3;
  model.layers = settings.size("num_hidden_layers", 32);
  model.heads = settings.size("num_attention_heads", 32);
  const Usual usual = is_qwen                           ? Usual{32, 22016, 32768, 151936}
                      : model.family == Family::mistral ? Usual{8, 14336, 131072, 32000}
                                                        : Usual{model.heads, 11008, 2048, 32000};
  const bool takes_usual = !settings.has("num_key_value_heads") && model.heads % usual.key_heads == 0;
  model.key_heads = settings.size("num_key_value_heads", takes_usual ? usual.key_heads : model.heads);
  model.width = settings.size("hidden_size", 4096);
  model.head_size =
      settings.size("head_dim", model.family == Family::qwen3 ? 128 : std::max<int64_t>(1, model.width / model.heads));
  model.hidden = settings.size("intermediate_size", usual.hidden);
  model.positions = settings.size("max_position_embeddings", usual.positions);
  model.vocab = settings.size("vocab_size", usual.vocab);
  model.tied = settings.flag("tie_word_embeddings", false);
  model.norm_epsilon = settings.real("rms_norm_eps", 1e-6);
  // PyTorch counts a negative one from the end.
  if (const Value& pad = json["pad_token_id"];
      pad.kind() == Value::Kind::integer && pad.integer() >= -model.vocab && pad.integer() < model.vocab)
    model.padding_token = (pad.integer() + model.vocab) % model.vocab;
  read_rope(settings, rope_key(json), model);
  read_window(settings, model);
  settings.only("hidden_act", {"silu", "swish"});
  if (model.family == Family::llama || model.family == Family::qwen3) settings.only("attention_bias", {false});
  if (model.family == Family::llama) settings.only("mlp_bias", {false});
  if (settings.real("attention_dropout", 0) != 0 && !own_dropout) {
    settings.unimplemented("attention_dropout",
                           "its one dropout rate acts on the residual stream too; choose one with model.dropout");
  }
}

Value rope_scaling_of(const Architecture& model) {
  Value json = Value::map(
      {{"rope_type", kRopeScalingNames.at(static_cast<size_t>(model.rope_scaling))}, {"factor", model.rope_factor}});
  if (model.rope_scaling == RopeScaling::linear) return json;
  const bool is_yarn = model.rope_scaling == RopeScaling::yarn;
  json.set(is_yarn ? "beta_slow" : "low_freq_factor", model.rope_low_frequency);
  json.set(is_yarn ? "beta_fast" : "high_freq_factor", model.rope_high_frequency);
  json.set("original_max_position_embeddings", model.rope_original_context);
  if (is_yarn) json.set("truncate", model.rope_truncate);
  if (is_yarn && model.rope_attention_factor > 0) json.set("attention_factor", model.rope_attention_factor);
  return json;
}

}  // namespace

Architecture read_hub_config(const Value& json, const std::string& source, bool own_dropout) {
  const Settings settings(json, source);
  if (json["model_type"].is_null()) refuse("{}: 'model_type' is missing", source);
  settings.only("model_type", Value::list_of(kFamilyNames).items());
  Architecture model;
  model.family = static_cast<Family>(std::ranges::find(kFamilyNames, json["model_type"].text()) - kFamilyNames.begin());
  model.family == Family::gpt2 ? read_gpt2(settings, model, own_dropout)
                               : read_rotary_family(settings, json, model, own_dropout);
  if (!json["quantization_config"].is_null())
    settings.unimplemented("quantization_config", "it reads no quantized weights");
  settings.only("transformers_weights", {"model.safetensors", "model.safetensors.index.json"});
  settings.only("pruned_heads", {Value::map()});
  settings.only("is_causal", {true});
  model.context = std::min(model.positions, kLongestDefaultContext);
  return model;
}

Value write_hub_config(const Architecture& model, const Value& original) {
  constexpr std::array kClasses = {"GPT2LMHeadModel", "LlamaForCausalLM", "Qwen3ForCausalLM", "Qwen2ForCausalLM",
                                   "MistralForCausalLM"};
  const auto family = static_cast<size_t>(model.family);
  Value json = Value::map({{"model_type", kFamilyNames.at(family)},
                           {"architectures", Value::list({kClasses.at(family)})},
                           {"vocab_size", model.vocab},
                           {"tie_word_embeddings", model.tied}});
  const auto add = [&](const std::vector<Value::Member>& members) {
    for (const auto& [key, value] : members) json.set(key, value);
  };
  for (const char* key : {"bos_token_id", "eos_token_id", "pad_token_id"}) json.set(key, original[key]);
  if (model.family == Family::gpt2) {
    add({{"n_layer", model.layers},
         {"n_head", model.heads},
         {"n_embd", model.width},
         {"n_inner", model.hidden},
         {"n_positions", model.positions},
         {"layer_norm_epsilon", model.norm_epsilon},
         {"activation_function", "gelu_new"},
         {"embd_pdrop", model.dropout},
         {"attn_pdrop", model.dropout},
         {"resid_pdrop", model.dropout}});
    return json;
  }
  add({{"num_hidden_layers", model.layers},
       {"num_attention_heads", model.heads},
       {"num_key_value_heads", model.key_heads},
       {"hidden_size", model.width},
       {"head_dim", model.head_size},
       {"intermediate_size", model.hidden},
       {"max_position_embeddings", model.positions},
       {"rms_norm_eps", model.norm_epsilon},
       {"rope_theta", model.rope_theta},
       {"hidden_act", "silu"},
       {"attention_bias", false},
       {"attention_dropout", 0.0}});
  if (model.rope_factor != 1 || model.rope_attention_factor > 0) json.set("rope_scaling", rope_scaling_of(model));
  if (model.family == Family::mistral) json.set("sliding_window", Value());
  if (model.padding_token >= 0) json.set("pad_token_id", model.padding_token);
  // What only longer sequences than ours would show goes back as it came.
  if (const Value& rope = original[rope_key(original)]; rope_type(rope) == "dynamic") json.set("rope_scaling", rope);
  if (model.sliding_window == 0) return json;
  json.set("sliding_window", model.sliding_window);
  for (const char* key : {"max_position_embeddings", "use_sliding_window", "max_window_layers", "layer_types"}) {
    if (!original[key].is_null()) json.set(key, original[key]);
  }
  return json;
}

}  // namespace lockstep
