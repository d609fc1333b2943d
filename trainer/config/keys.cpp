#include "trainer/config/keys.h"

#include "trainer/config/key_kinds.h"

namespace lockstep {
namespace {

/// Paths, of which any may be {path: GLOB, weight: W}.
Key sources(const std::string& name, DataConfig& data) {
  Key key = key::paths(name, data.train);
  key.expected += "; an entry may be {path: GLOB, weight: W}, with W above 0";
  key.set = [&data, as_paths = key.set](const Value& value, const Path& base) {
    Value paths = Value::list();
    std::vector<double> weights;
    bool is_mix = false;
    for (const Value& item : value.kind() == Value::Kind::list ? value.items() : std::vector{value}) {
      const bool is_map = item.kind() == Value::Kind::map;
      const Value weight = is_map ? item["weight"] : Value();
      if (is_map && item.members().size() != (weight.is_null() ? 1 : 2)) return false;
      weights.push_back(
          weight.is_null()
              ? 1
              : parse_real(weight.kind() == Value::Kind::text ? weight.text() : to_json(weight)).value_or(0));
      if (!(weights.back() > 0 && weights.back() < 1e100)) return false;
      paths.push(is_map ? item["path"] : item);
      is_mix |= !weight.is_null();
    }
    data.weights = is_mix && weights.size() > 1 ? weights : std::vector<double>();
    return as_paths(paths, base);
  };
  key.get = [&data] {
    Value list = Value::list();
    for (size_t i = 0; i < data.train.size(); ++i)
      list.push(data.weights.empty() ? Value(data.train[i])
                                     : Value::map({{"path", data.train[i]}, {"weight", data.weights.at(i)}}));
    return list;
  };
  key.schema = [] {
    const Value properties = Value::map({{"path", schema::text()}, {"weight", schema::number("number", 1e-100, {})}});
    const Value entry = Value::map({{"type", "object"},
                                    {"properties", properties},
                                    {"required", Value::list({"path"})},
                                    {"additionalProperties", false}});
    return schema::one_or_list(schema::any_of({schema::text(), entry}));
  };
  return key;
}

Key when(bool applies, Key key) {
  key.applies = applies;
  return key;
}

template <size_t N>
std::vector<std::string> words_of(const std::array<const char*, N>& names) {
  return {names.begin(), names.end()};
}

}  // namespace

std::vector<Key> keys_of(Config& config) {
  using namespace key;
  using enum Scope;
  Architecture& model = config.model;
  TrainConfig& train = config.train;
  OptimizerConfig& optimizer = config.optimizer;
  GuardConfig& guard = config.guard;
  const bool in_blocks = is_block_math(train.math);
  return {
      integer("seed", recipe, config.seed, 0, std::numeric_limits<int64_t>::max()),

      key::model("model.from", config.model_from),
      choice("model.family", recipe, model.family, words_of(kFamilyNames)),
      integer("model.layers", recipe, model.layers, 1, 1024),
      integer("model.heads", recipe, model.heads, 1, 1024),
      integer("model.key_heads", recipe, model.key_heads, 1, 1024),
      integer("model.head_size", recipe, model.head_size, 1, 4096),
      integer("model.width", recipe, model.width, 1, 1 << 16),
      integer("model.hidden", recipe, model.hidden, 1, 1 << 20),
      integer("model.context", recipe, model.context, 1, 1 << 20),
      integer("model.positions", recipe, model.positions, 1, 1 << 24),
      integer("model.vocab", recipe, model.vocab, 2, 1 << 24),
      boolean("model.tied", recipe, model.tied),
      real("model.dropout", recipe, model.dropout, 0, 0.99),
      real("model.norm_epsilon", recipe, model.norm_epsilon, 1e-30, 1),
      real("model.rope_theta", recipe, model.rope_theta, 1, 1e12),
      real("model.rope_factor", recipe, model.rope_factor, 1, 1e6),
      real("model.rope_low_frequency", recipe, model.rope_low_frequency, 0, 1e6),
      real("model.rope_high_frequency", recipe, model.rope_high_frequency, 0, 1e6),
      integer("model.rope_original_context", recipe, model.rope_original_context, 1, 1 << 24),
      when(model.rope_scaling != RopeScaling::llama3,
           choice("model.rope_scaling", recipe, model.rope_scaling, words_of(kRopeScalingNames))),
      when(model.rope_attention_factor != 0,
           real("model.rope_attention_factor", recipe, model.rope_attention_factor, 0, 1000)),
      when(!model.rope_truncate, boolean("model.rope_truncate", recipe, model.rope_truncate)),
      when(model.sliding_window != 0, integer("model.sliding_window", recipe, model.sliding_window, 0, 1 << 24)),
      when(model.padding_token >= 0, integer("model.padding_token", recipe, model.padding_token, -1, 1 << 24)),

      sources("data.train", config.data),
      paths("data.validation", config.data.validation),
      real("data.holdout", recipe, config.data.holdout, 0, 0.99),
      // The fingerprints cover how the files were read, so `auto` and the format that it finds are one recipe.
      choice("data.format", launch, config.data.format, words_of(kDataFormatNames)),
      integer("data.skip", recipe, config.data.skip, 0),
      when(config.data.skip_sequences != 0,
           integer("data.skip_sequences", recipe, config.data.skip_sequences, -kMostSequences, kMostSequences)),

      integer("train.steps", launch, train.steps, 0),
      integer("train.microbatches", recipe, train.microbatches, 1, 1 << 20),
      integer("train.microbatch_size", recipe, train.microbatch_size, 1, 1 << 16),
      choice("train.precision", recipe, train.precision, {"fp32", "bf16", "fp16"}),
      choice("train.math", recipe, train.math, {"portable", "tensor-core", "hopper", "ampere"}),
      when(in_blocks, integer("train.chain_tokens", recipe, train.chain_tokens, 64, 1 << 24)),
      when(in_blocks, integer("train.key_block", recipe, train.key_block, 16, 1 << 20)),
      integer("train.loss_scale", recipe, train.loss_scale, 1, 1 << 30),
      integer("train.loss_scale_growth", recipe, train.loss_scale_growth, 1),
      boolean("train.recompute", launch, train.recompute),
      integer("train.head_chunk", launch, train.head_chunk, 0),
      integer("train.bucket_kib", launch, train.bucket_kib, 0, 1 << 24),
      integer("train.shard_ranks", launch, train.shard_ranks, 1, 1 << 20),
      integer("train.validate_every", launch, train.validate_every, 0),

      real("optimizer.lr", recipe, optimizer.lr, 0, 1e6),
      real("optimizer.min_lr", recipe, optimizer.min_lr, 0, 1e6),
      integer("optimizer.warmup_steps", recipe, optimizer.warmup_steps, 0),
      integer("optimizer.decay_steps", recipe, optimizer.decay_steps, 0),
      when(optimizer.schedule != RateSchedule::cosine,
           choice("optimizer.schedule", recipe, optimizer.schedule, {"cosine", "linear", "constant", "wsd"})),
      when(optimizer.first_step != 0, integer("optimizer.first_step", recipe, optimizer.first_step, 0)),
      when(optimizer.cooldown_steps != 0, integer("optimizer.cooldown_steps", recipe, optimizer.cooldown_steps, 0)),
      real("optimizer.beta1", recipe, optimizer.beta1, 0, 0.999999),
      real("optimizer.beta2", recipe, optimizer.beta2, 0, 0.999999),
      real("optimizer.epsilon", recipe, optimizer.epsilon, 1e-30, 1),
      real("optimizer.weight_decay", recipe, optimizer.weight_decay, 0, 1000),
      real("optimizer.clip", recipe, optimizer.clip, 0, 1e12),
      boolean("optimizer.shard", launch, optimizer.shard),

      integer("checkpoint.every", launch, config.checkpoint.every, 1),
      count_or_all("checkpoint.keep", launch, config.checkpoint.keep),
      integer("checkpoint.focus", launch, config.checkpoint.focus, 0),
      real("checkpoint.stall", launch, config.checkpoint.stall, 0, 1),
      integer("checkpoint.part_mib", launch, config.checkpoint.part_mib, 0, 1 << 24),

      choice("guard.action", launch, guard.action, {"heal", "stop", "record"}),
      real("guard.shadow", launch, guard.shadow, 0, 1),
      real("guard.probe", launch, guard.probe, 0, 100),
      integer("guard.watch_steps", launch, guard.watch_steps, 0),
      integer("guard.audit_steps", launch, guard.audit_steps, 0),
      choice("guard.eviction", launch, guard.eviction, {"continue", "exit"}),
      integer("guard.max_skips", launch, guard.max_skips, 1),
      boolean("guard.statistics", launch, guard.statistics),
      real("guard.outlier", launch, guard.outlier, 1, 1e100),
      real("guard.wasserstein", launch, guard.wasserstein, 0.001, 1000),
      integer("guard.stall_steps", launch, guard.stall_steps, 1),
      globs("guard.abft.ops", guard.abft_ops),
      real("guard.abft.rate", launch, guard.abft_rate, 0, 1),
      program("guard.on_event", guard.on_event),

      boolean("ledger.tensors", launch, config.ledger_tensors),
  };
}

}  // namespace lockstep
