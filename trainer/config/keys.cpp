#include "trainer/config/keys.h"

#include "trainer/config/key_kinds.h"

namespace lockstep {

std::vector<Key> keys_of(Config& config) {
  using namespace key;
  using enum Scope;
  Architecture& model = config.model;
  TrainConfig& train = config.train;
  OptimizerConfig& optimizer = config.optimizer;
  GuardConfig& guard = config.guard;
  const auto in_block_math = [&](Key key) {
    key.applies = is_block_math(train.math);
    return key;
  };
  return {
      integer("seed", recipe, config.seed, 0, std::numeric_limits<int64_t>::max()),

      key::model("model.from", config.model_from),
      choice("model.family", recipe, model.family, {"gpt2", "llama", "qwen3"}),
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

      paths("data.train", config.data.train),
      paths("data.validation", config.data.validation),
      real("data.holdout", recipe, config.data.holdout, 0, 0.99),
      // The fingerprints cover how the files were read, so `auto` and the format that it finds are one recipe.
      choice("data.format", launch, config.data.format, {"auto", "text", "llmc", "megatron", "uint16", "uint32"}),
      integer("data.skip", recipe, config.data.skip, 0),

      integer("train.steps", launch, train.steps, 0),
      integer("train.microbatches", recipe, train.microbatches, 1, 1 << 20),
      integer("train.microbatch_size", recipe, train.microbatch_size, 1, 1 << 16),
      choice("train.precision", recipe, train.precision, {"fp32", "bf16", "fp16"}),
      choice("train.math", recipe, train.math, {"portable", "tensor-core", "hopper", "ampere"}),
      in_block_math(integer("train.chain_tokens", recipe, train.chain_tokens, 64, 1 << 24)),
      in_block_math(integer("train.key_block", recipe, train.key_block, 16, 1 << 20)),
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
