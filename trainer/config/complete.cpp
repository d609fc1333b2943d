// The defaults that depend on other keys, and the checks of keys against each other.
#include <bit>

#include "kernels/support/error.h"
#include "trainer/config/config.h"

namespace lockstep {
namespace {

template <class T>
void by_default(const Config& config, const char* key, T& field, T value) {
  if (!config.has(key)) field = value;
}

void require_keys(const Config& config, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (!config.has(key)) refuse("{}: '{}' is missing, and has no default", config.source, key);
  }
}

void fill_model(Config& config) {
  Architecture& model = config.model;
  if (!config.has("model.head_size") && model.width % model.heads != 0) {
    refuse("{}: model.heads ({}) must divide model.width ({})", config.place("model.heads"), model.heads, model.width);
  }
  by_default(config, "model.head_size", model.head_size, model.width / model.heads);
  by_default(config, "model.key_heads", model.key_heads, model.heads);
  // A gated MLP has three matrices, so two thirds of the width gives it as many weights.
  by_default(config, "model.hidden", model.hidden,
             model.gates_mlp() ? round_up(8 * model.width / 3, 32) : 4 * model.width);
  by_default(config, "model.positions", model.positions, model.context);
  if (model.rope_scaling == RopeScaling::yarn)
    by_default(config, "model.rope_high_frequency", model.rope_high_frequency, 32.0);
  if (model.family == Family::qwen2 || model.family == Family::qwen3) {
    by_default(config, "model.norm_epsilon", model.norm_epsilon, 1e-6);
    by_default(config, "model.rope_theta", model.rope_theta, 1e6);
  }
}

void check_model(const Config& config) {
  const Architecture& model = config.model;
  if (model.heads % model.key_heads != 0) {
    refuse("{}: model.key_heads ({}) must divide model.heads ({})", config.place("model.key_heads"), model.key_heads,
           model.heads);
  }
  if (model.context > model.positions) {
    refuse("{}: model.context ({}) is longer than the model's {}", config.place("model.context"), model.context,
           describe_positions(model));
  }
  if (model.sliding_window > 0 && model.sliding_window < model.positions) {
    refuse(
        "{}: model.sliding_window ({}) is below the {} positions, and Lockstep does not implement sliding-window "
        "attention",
        config.place("model.sliding_window"), model.sliding_window, model.positions);
  }
  if (model.padding_token >= model.vocab)
    refuse("{}: model.padding_token is outside the vocabulary of {}", config.place("model.padding_token"), model.vocab);
  if (model.rope_scaling == RopeScaling::yarn && (model.rope_low_frequency == 0 || model.rope_theta == 1))
    refuse("{}: YaRN needs model.rope_low_frequency above 0, and model.rope_theta above 1",
           config.place("model.rope_scaling"));
  if (model.rope_scaling != RopeScaling::yarn && (model.rope_attention_factor != 0 || !model.rope_truncate))
    refuse("{}: model.rope_attention_factor and model.rope_truncate need model.rope_scaling yarn",
           config.place("model.rope_scaling"));
  if (model.rotates() && model.head_size % 2 != 0) {
    refuse("{}: rotary positions need an even head size, not {}", config.place("model.heads"), model.head_size);
  }
  if (model.rope_low_frequency >= model.rope_high_frequency) {
    refuse("{}: model.rope_low_frequency must be below model.rope_high_frequency",
           config.place("model.rope_low_frequency"));
  }
  if (model.family != Family::gpt2) return;
  const Architecture defaults;
  for (const auto& [key, changed] : {std::pair{"model.key_heads", model.key_heads != model.heads},
                                     {"model.head_size", model.query_width() != model.width},
                                     {"model.rope_theta", model.rope_theta != defaults.rope_theta},
                                     {"model.rope_scaling", model.rope_scaling != defaults.rope_scaling},
                                     {"model.padding_token", model.padding_token >= 0},
                                     {"model.rope_factor", model.rope_factor != defaults.rope_factor}}) {
    if (changed) refuse("{}: '{}' does not apply to model.family gpt2", config.place(key), key);
  }
}

void check_training(const Config& config) {
  if (config.data.train.empty()) refuse("{}: 'data.train' names no file", config.place("data.train"));
  if (!config.data.validation.empty() && config.data.holdout != 0) {
    refuse("{}: give data.holdout or data.validation, not both", config.place("data.holdout"));
  }
  if (config.optimizer.min_lr > config.optimizer.lr) {
    refuse("{}: optimizer.min_lr ({}) is above optimizer.lr ({})", config.place("optimizer.min_lr"),
           config.optimizer.min_lr, config.optimizer.lr);
  }
  if (config.optimizer.cooldown_steps > 0 && config.optimizer.schedule != RateSchedule::wsd)
    refuse("{}: optimizer.cooldown_steps needs optimizer.schedule wsd", config.place("optimizer.cooldown_steps"));
  if (!std::has_single_bit(static_cast<uint64_t>(config.train.loss_scale))) {
    refuse("{}: 'train.loss_scale' must be a power of two", config.place("train.loss_scale"));
  }
  if (config.train.microbatch_size * config.model.context > (1 << 24)) {
    refuse("{}: a microbatch may hold 16,777,216 tokens at most; use more and smaller ones",
           config.place("train.microbatch_size"));
  }
}

}  // namespace

void complete_model(Config& config) {
  require_keys(config, {"model.layers", "model.heads", "model.width", "model.context"});
  by_default(config, "model.vocab", config.model.vocab, int64_t{256});
  fill_model(config);
  check_model(config);
}

void check_math(const Config& config) {
  const TrainConfig& train = config.train;
  if (!is_block_math(train.math)) return;
  if (train.precision == Type::fp32) {
    refuse("{}: train.math {} multiplies 16-bit values; set train.precision to bf16 or fp16",
           config.place("train.math"), name_of(train.math));
  }
  for (const auto& [key, size, unit] :
       {std::tuple{"train.chain_tokens", train.chain_tokens, 64}, {"train.key_block", train.key_block, 16}}) {
    if (size % unit != 0) refuse("{}: '{}' must be a multiple of {}, not {}", config.place(key), key, unit, size);
  }
}

void complete(Config& config) {
  complete_model(config);
  require_keys(config, {"data.train", "train.steps"});
  for (const char* key : {"optimizer.min_lr", "optimizer.decay_steps", "data.holdout"}) {
    if (!config.has(key)) config.derived.insert(key);
  }
  by_default(config, "optimizer.min_lr", config.optimizer.min_lr, config.optimizer.lr / 10);
  by_default(config, "optimizer.decay_steps", config.optimizer.decay_steps,
             std::max<int64_t>(config.train.steps - config.optimizer.first_step, 0));
  if (!config.data.validation.empty()) by_default(config, "data.holdout", config.data.holdout, 0.0);
  check_training(config);
  check_math(config);
}

}  // namespace lockstep
