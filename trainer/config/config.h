// A run's settings. docs/config.md describes each key.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernels/ops/ops.h"
#include "kernels/support/value.h"
#include "model/architecture.h"

namespace lockstep {

enum class DataFormat { automatic, text, llmc, megatron, uint16, uint32, npy };
constexpr std::array<const char*, 7> kDataFormatNames = {"auto", "text", "llmc", "megatron", "uint16", "uint32", "npy"};
enum class RateSchedule { cosine, linear, constant, wsd };
enum class GuardAction { heal, stop, record };

enum class Eviction { go_on, exit };

constexpr int64_t kMostSequences = 1'000'000'000'000'000;

struct DataConfig {
  /// Absolute paths or globs, or builtin:NAME.
  std::vector<std::string> train;
  std::vector<std::string> validation;
  double holdout = 0.01;
  DataFormat format = DataFormat::automatic;
  /// Step s reads the batch of step s + skip.
  int64_t skip = 0;
  /// The same in sequences, and it may be negative. A fork with another batch size sets it.
  int64_t skip_sequences = 0;
  /// One for each of `train`, or none if they are not a mix.
  std::vector<double> weights{};
  /// For a run from before files were held against `format`: they are read as they were then.
  bool trusts_format = false;
};

struct TrainConfig {
  int64_t steps = 0;
  int64_t microbatches = 1;
  int64_t microbatch_size = 1;
  Type precision = Type::fp32;
  Math math = Math::portable;
  int64_t chain_tokens = Arithmetic().chain_tokens;
  int64_t key_block = Arithmetic().key_block;
  int64_t loss_scale = 65536;
  int64_t loss_scale_growth = 2000;
  bool recompute = false;
  int64_t head_chunk = 0;
  int64_t bucket_kib = 0;
  int64_t shard_ranks = 1;
  int64_t validate_every = 0;
};

struct OptimizerConfig {
  double lr = 3e-4;
  double min_lr = 0;
  int64_t warmup_steps = 0;
  int64_t decay_steps = 0;
  RateSchedule schedule = RateSchedule::cosine;
  /// The other steps here count from this one.
  int64_t first_step = 0;
  /// Of `wsd`. 0 is a fifth of `decay_steps`.
  int64_t cooldown_steps = 0;
  double beta1 = 0.9;
  double beta2 = 0.95;
  double epsilon = 1e-8;
  double weight_decay = 0.1;
  double clip = 1;
  bool shard = false;
};

struct CheckpointConfig {
  int64_t every = 1000;
  /// Nothing means all.
  std::optional<int64_t> keep = 4;
  int64_t focus = 0;
  double stall = 0.05;
  int64_t part_mib = 0;
};

struct GuardConfig {
  GuardAction action = GuardAction::heal;
  double shadow = 0.02;
  double probe = 0.002;
  int64_t watch_steps = 1000;
  int64_t audit_steps = 10000;
  Eviction eviction = Eviction::go_on;
  int64_t max_skips = 10;
  bool statistics = true;
  double outlier = 5;
  double wasserstein = 0.1;
  int64_t stall_steps = 500;
  /// Globs over op addresses.
  std::vector<std::string> abft_ops;
  double abft_rate = 1;
  /// A program and its arguments.
  std::vector<std::string> on_event;
};

struct Config {
  int64_t seed = 0;
  Architecture model;
  /// A folder, a checkpoint, or hub:NAME until that has been fetched.
  std::string model_from;
  /// The folder of the tokenizer that text is read with. Without one it is read as bytes.
  std::string tokenizer;
  DataConfig data;
  TrainConfig train;
  OptimizerConfig optimizer;
  CheckpointConfig checkpoint;
  GuardConfig guard;
  bool ledger_tensors = true;

  /// For each key that names files, a fingerprint of what they hold. It stands for the key in the recipe.
  std::map<std::string, std::string> contents;
  /// The config.json and tensor types of model.from, which export needs after that folder is gone.
  Value imported;
  /// In tensor-core math, those that this launch uses.
  std::map<std::string, std::string> algorithms;
  /// For each key that was given, where: FILE:LINE, or the argument.
  std::map<std::string, std::string> places;
  /// The keys whose values Lockstep worked out from others, in this launch or in one that it inherits them from.
  std::set<std::string> derived;
  std::string source;
  /// What the user should hear once about how it was read.
  std::vector<std::string> warnings;

  int64_t tokens_per_step() const { return train.microbatches * train.microbatch_size * model.context; }
  Arithmetic arithmetic() const { return {train.math, train.chain_tokens, train.key_block}; }
  /// For validation, eval and sample. A run in tensor-core math has no algorithms for their shapes.
  Arithmetic inference_arithmetic() const { return is_block_math(train.math) ? arithmetic() : Arithmetic(); }
  bool has(const std::string& key) const { return places.contains(key); }
  /// Where `key` was given, or else the config's name.
  const std::string& place(const std::string& key) const { return has(key) ? places.at(key) : source; }
};

/// What `model.from` has before a name on the hub, and the folder in which a run keeps its tokenizer.
constexpr std::string_view kHubScheme = "hub:";
constexpr const char* kTokenizerFolder = "tokenizer";
/// Whether `word` is ORG/NAME and no path: nothing called ORG lies in `base`.
bool is_hub_name(const std::string& word, const std::string& base = ".");

/// Reads a YAML file and KEY=VALUE overrides. It checks each key alone; `complete` does the rest.
Config read_config(const std::string& path, const std::vector<std::string>& overrides);
/// The same for what a run has stored. A schedule whose length was never given stays open to the overrides.
Config read_stored_config(const std::string& setup, const std::string& run, const std::vector<std::string>& overrides);
/// Sets one key from text, as an override would. `place` is for errors.
void set_key(Config& config, const std::string& key, const Value& value, const std::string& place);
/// Gives the keys under `prefix` that `config` lacks the values that they have in `from`.
void inherit(Config& config, const Config& from, std::string_view prefix);
/// Fills in the defaults that depend on other keys, and refuses keys that are missing or do not fit together.
void complete(Config& config);
/// The same for the model's keys alone.
void complete_model(Config& config);
/// Refuses a precision or a size that `train.math` cannot take.
void check_math(const Config& config);

/// Every key and fingerprint of a complete config, as JSON, and back.
std::string to_setup(const Config& config);
Config from_setup(const std::string& json, const std::string& source);

/// The keys that decide the bits, with fingerprints in place of paths.
Value recipe_of(const Config& config);
/// A line for each key under `prefix` in which two recipes differ, such as "optimizer.lr (0.001, now 0.002)".
std::vector<std::string> recipe_differences(const Config& before, const Config& now, std::string_view prefix = "");

}  // namespace lockstep
