#include "model/hub/config.h"

#include <algorithm>
#include <set>

#include "kernels/support/error.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

constexpr int64_t kLongestDefaultContext = 1024;
const std::vector<std::string> kFamilies = {"gpt2", "llama", "qwen3"};

/// Settings that say how to store, start, sample or label a model, and never what a causal language model computes.
bool has_no_effect(const std::string& key) {
  static const std::set<std::string> kKeys = {"dtype",
                                              "torch_dtype",
                                              "initializer_range",
                                              "use_cache",
                                              "task_specific_params",
                                              "id2label",
                                              "label2id",
                                              "n_ctx",
                                              "is_llama_config",
                                              "return_dict",
                                              "gradient_checkpointing",
                                              "do_sample",
                                              "max_length",
                                              "min_length",
                                              "temperature",
                                              "top_k",
                                              "top_p",
                                              "num_beams",
                                              "pretraining_tp",
                                              "max_window_layers",
                                              "reorder_and_upcast_attn",
                                              "tokenizer_class",
                                              "problem_type",
                                              "attn_implementation",
                                              "chunk_size_feed_forward",
                                              "unsloth_fixed",
                                              "unsloth_version",
                                              "repetition_penalty",
                                              "torchscript",
                                              "use_bfloat16"};
  return kKeys.contains(key) || key.starts_with('_') || key.starts_with("summary_") ||
         key.starts_with("transformers") || key.starts_with("output_") || key.ends_with("_token_id");
}

/// Hands out the settings of one mapping, and then refuses those that nobody asked for.
class Settings {
 public:
  Settings(const Value& json, std::string source, std::string prefix = "")
      : json_(json), source_(std::move(source)), prefix_(std::move(prefix)) {
    if (json.kind() != Value::Kind::map)
      refuse("{}: {}must be a mapping", source_, prefix_.empty() ? "" : "'" + prefix_ + "' ");
  }

  const Value& take(const std::string& key) {
    taken_.insert(key);
    return json_[key];
  }

  int64_t size(const std::string& key, std::optional<int64_t> fallback = {}) {
    const Value& value = take(key);
    if (value.is_null() && fallback) return *fallback;
    if (value.kind() != Value::Kind::integer || value.integer() < 1 || value.integer() > (1 << 24))
      wrong(key, "a size from 1 to 16,777,216");
    return value.integer();
  }

  double real(const std::string& key, std::optional<double> fallback = {}) {
    const Value& value = take(key);
    if (value.is_null() && fallback) return *fallback;
    if (value.kind() != Value::Kind::integer && value.kind() != Value::Kind::real) wrong(key, "a number");
    return value.real();
  }

  bool flag(const std::string& key, bool fallback) {
    const Value& value = take(key);
    if (!value.is_null() && value.kind() != Value::Kind::boolean) wrong(key, "true or false");
    return value.is_null() ? fallback : value.boolean();
  }

  /// Refuses anything but one of `accepted`, or no value at all.
  void only(const std::string& key, const std::vector<Value>& accepted) {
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

  void refuse_the_rest() const {
    for (const auto& [key, value] : json_.members()) {
      if (taken_.contains(key) || value.is_null() || has_no_effect(key)) continue;
      unimplemented(key, "remove the setting if it does not change what the model computes");
    }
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
  std::set<std::string> taken_;
};

void read_gpt2(Settings& settings, Architecture& model, bool own_dropout) {
  settings.only("architectures", {Value::list({"GPT2LMHeadModel"}), Value::list({"GPT2Model"})});
  model.layers = settings.size("n_layer", 12);
  model.heads = model.key_heads = settings.size("n_head", 12);
  model.width = settings.size("n_embd", 768);
  model.head_size = std::max<int64_t>(1, model.width / model.heads);
  model.hidden = settings.size("n_inner", 4 * model.width);
  model.positions = settings.size("n_positions", 1024);
  model.vocab = settings.size("vocab_size", 50257);
  model.tied = settings.flag("tie_word_embeddings", true);
  model.norm_epsilon = settings.real("layer_norm_epsilon", 1e-5);
  settings.only("activation_function", {"gelu_new", "gelu_pytorch_tanh", "gelu_fast"});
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

void read_rope(Settings& outer, const std::string& key, Architecture& model) {
  if (outer.take(key).is_null()) return;
  Settings settings(outer.take(key), outer.source(), key);
  model.rope_theta = settings.real("rope_theta", model.rope_theta);
  bool stretched = false;
  for (const char* type : {"rope_type", "type"}) {
    settings.only(type, {"default", "llama3"});
    stretched |= to_json(settings.take(type)) == to_json("llama3");
  }
  if (stretched) {
    model.rope_factor = settings.real("factor");
    model.rope_low_frequency = settings.real("low_freq_factor");
    model.rope_high_frequency = settings.real("high_freq_factor");
    model.rope_original_context = settings.size("original_max_position_embeddings");
  }
  settings.only("partial_rotary_factor", {1, 1.0});
  settings.refuse_the_rest();
}

void read_llama_or_qwen3(Settings& settings, Architecture& model, bool own_dropout) {
  const bool qwen3 = model.family == Family::qwen3;
  settings.only("architectures", {Value::list({qwen3 ? "Qwen3ForCausalLM" : "LlamaForCausalLM"}),
                                  Value::list({qwen3 ? "Qwen3Model" : "LlamaModel"})});
  model.layers = settings.size("num_hidden_layers");
  model.heads = settings.size("num_attention_heads");
  model.key_heads = settings.size("num_key_value_heads", model.heads);
  model.width = settings.size("hidden_size");
  model.head_size = settings.size("head_dim", qwen3 ? 128 : std::max<int64_t>(1, model.width / model.heads));
  model.hidden = settings.size("intermediate_size");
  model.positions = settings.size("max_position_embeddings", qwen3 ? 32768 : 2048);
  model.vocab = settings.size("vocab_size");
  model.tied = settings.flag("tie_word_embeddings", false);
  model.norm_epsilon = settings.real("rms_norm_eps", 1e-6);
  model.rope_theta = settings.real("rope_theta", 10000);
  read_rope(settings, "rope_scaling", model);
  read_rope(settings, "rope_parameters", model);
  settings.only("hidden_act", {"silu", "swish"});
  settings.only("partial_rotary_factor", {1, 1.0});
  for (const char* key : {"attention_bias", "mlp_bias", "rope_interleaved", "use_sliding_window"})
    settings.only(key, {false});
  // Qwen3 reads its window only if use_sliding_window is on.
  if (qwen3) settings.take("sliding_window");
  settings.only("layer_types",
                {Value::list(std::vector<Value>(std::min<int64_t>(model.layers, 4096), "full_attention"))});
  if (settings.real("attention_dropout", 0) != 0 && !own_dropout) {
    settings.unimplemented("attention_dropout",
                           "its one dropout rate acts on the residual stream too; choose one with model.dropout");
  }
}

}  // namespace

Architecture read_hub_config(const Value& json, const std::string& source, bool own_dropout) {
  Settings settings(json, source);
  if (json["model_type"].is_null()) refuse("{}: 'model_type' is missing", source);
  settings.only("model_type", {kFamilies.begin(), kFamilies.end()});
  Architecture model;
  model.family = static_cast<Family>(std::ranges::find(kFamilies, json["model_type"].text()) - kFamilies.begin());
  (model.family == Family::gpt2 ? read_gpt2 : read_llama_or_qwen3)(settings, model, own_dropout);
  for (const char* key : {"add_cross_attention", "is_encoder_decoder"}) settings.only(key, {false});
  settings.only("pruned_heads", {Value::map()});
  settings.only("is_decoder", {false, true});
  settings.refuse_the_rest();
  model.context = std::min(model.positions, kLongestDefaultContext);
  return model;
}

Value write_hub_config(const Architecture& model, const Value& original) {
  static const std::vector<std::string> kClasses = {"GPT2LMHeadModel", "LlamaForCausalLM", "Qwen3ForCausalLM"};
  const auto family = static_cast<size_t>(model.family);
  Value json = Value::map({{"model_type", kFamilies[family]},
                           {"architectures", Value::list({kClasses[family]})},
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
  if (model.rope_factor != 1) {
    json.set("rope_scaling", Value::map({{"rope_type", "llama3"},
                                         {"factor", model.rope_factor},
                                         {"low_freq_factor", model.rope_low_frequency},
                                         {"high_freq_factor", model.rope_high_frequency},
                                         {"original_max_position_embeddings", model.rope_original_context}}));
  }
  return json;
}

}  // namespace lockstep
