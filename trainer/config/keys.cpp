#include "trainer/config/keys.h"

#include <algorithm>

#include "kernels/support/text.h"

namespace lockstep {
namespace {

constexpr int64_t kMostSteps = 1'000'000'000'000;

/// A key whose value is one word, which `parse` turns into an optional.
template <class T, class Parse>
Key scalar(std::string name, Scope scope, T& field, std::string expected, Parse parse) {
  const auto set = [&field, parse](const Value& value, const Path&) {
    const auto parsed = value.kind() == Value::Kind::text ? parse(value.text()) : std::nullopt;
    if (parsed) field = *parsed;
    return parsed.has_value();
  };
  return {std::move(name), scope, std::move(expected), set, [&field] {
            if constexpr (std::is_enum_v<T>) {
              return Value(static_cast<int64_t>(field));
            } else {
              return Value(field);
            }
          }};
}

Key integer(std::string name, Scope scope, int64_t& field, int64_t least, int64_t most = kMostSteps) {
  const std::string expected = most >= kMostSteps ? fmt::format("a whole number, {} or more", least)
                                                  : fmt::format("a whole number from {} to {}", least, most);
  return scalar(std::move(name), scope, field, expected, [=](const std::string& text) {
    const auto number = parse_integer(text);
    return number && *number >= least && *number <= most ? number : std::nullopt;
  });
}

Key real(std::string name, Scope scope, double& field, double least, double most) {
  return scalar(std::move(name), scope, field, fmt::format("a number from {} to {}", least, most),
                [=](const std::string& text) {
                  const auto number = parse_real(text);
                  return number && *number >= least && *number <= most ? number : std::nullopt;
                });
}

Key boolean(std::string name, Scope scope, bool& field) {
  return scalar(std::move(name), scope, field, "true or false", parse_boolean);
}

/// `words` are in the order of the enumerators.
template <class Enum>
Key choice(std::string name, Scope scope, Enum& field, const std::vector<std::string>& words) {
  Key key = scalar(std::move(name), scope, field, "one of " + join(words, ", "), [=](const std::string& text) {
    const auto found = std::ranges::find(words, lower_case(text));
    return found != words.end() ? std::optional(static_cast<Enum>(found - words.begin())) : std::nullopt;
  });
  key.get = [&field, words] { return Value(words.at(static_cast<size_t>(field))); };
  return key;
}

Key count_or_all(std::string name, Scope scope, std::optional<int64_t>& field) {
  Key key = scalar(std::move(name), scope, field, "a whole number, 1 or more, or 'all'", [](const std::string& text) {
    using Parsed = std::optional<std::optional<int64_t>>;
    const auto number = parse_integer(text);
    if (lower_case(text) == "all") return Parsed(std::in_place);
    return number >= 1 ? Parsed(std::in_place, number) : std::nullopt;
  });
  key.get = [&field] { return field ? Value(*field) : Value("all"); };
  return key;
}

std::string resolved(const std::string& path, const Path& base) {
  if (path.starts_with("builtin:")) return path;
  const char* home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) return home + path.substr(1);
  // Not normalised as text: through a symbolic link, ".." is not the folder that it seems to be.
  std::error_code error;
  const Path whole = std::filesystem::absolute(base / path);
  const Path folder = std::filesystem::weakly_canonical(whole.parent_path(), error);
  return error ? whole : folder / whole.filename();
}

/// A word or a list of words. `convert` gets each with its position and the folder that relative paths start at.
template <class Convert>
Key words(std::string name, Scope scope, std::vector<std::string>& field, std::string expected, Convert convert) {
  const auto set = [&field, convert](const Value& value, const Path& base) {
    field.clear();
    for (const Value& item : value.kind() == Value::Kind::list ? value.items() : std::vector{value}) {
      if (item.kind() != Value::Kind::text || item.text().empty()) return false;
      field.push_back(convert(item.text(), field.size(), base));
    }
    return true;
  };
  return {std::move(name), scope, std::move(expected), set, [&field] { return Value::list_of(field); }};
}

Key paths(std::string name, std::vector<std::string>& field) {
  return words(std::move(name), Scope::content, field, "a path, a glob, a list of them, or builtin:sums",
               [](const std::string& word, size_t, const Path& base) { return resolved(word, base); });
}

Key globs(std::string name, std::vector<std::string>& field) {
  return words(std::move(name), Scope::launch, field, "a glob over op addresses, or a list of them",
               [](const std::string& word, size_t, const Path&) { return word; });
}

/// A bare name stays as it is, to be looked up on the PATH.
Key program(std::string name, std::vector<std::string>& field) {
  return words(std::move(name), Scope::launch, field, "a program, or a list of a program and its arguments",
               [](const std::string& word, size_t position, const Path& base) {
                 const bool is_path =
                     word.find('/') != std::string::npos || std::filesystem::is_regular_file(base / word);
                 return position == 0 && is_path ? resolved(word, base) : word;
               });
}

Key folder(std::string name, std::string& field) {
  const auto set = [&field](const Value& value, const Path& base) {
    if (value.kind() != Value::Kind::text) return false;
    field = value.text().empty() ? "" : resolved(value.text(), base);
    return true;
  };
  return {std::move(name), Scope::content, "the path of a folder", set, [&field] { return Value(field); }};
}

}  // namespace

std::vector<Key> keys_of(Config& config) {
  using enum Scope;
  Architecture& model = config.model;
  TrainConfig& train = config.train;
  OptimizerConfig& optimizer = config.optimizer;
  GuardConfig& guard = config.guard;
  return {
      integer("seed", recipe, config.seed, 0, std::numeric_limits<int64_t>::max()),

      folder("model.from", config.model_from),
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
      choice("train.math", recipe, train.math, {"portable", "tensor-core"}),
      integer("train.loss_scale", recipe, train.loss_scale, 1, 1 << 30),
      integer("train.loss_scale_growth", recipe, train.loss_scale_growth, 1),
      boolean("train.recompute", launch, train.recompute),
      integer("train.head_chunk", launch, train.head_chunk, 0),
      integer("train.bucket_kib", launch, train.bucket_kib, 0, 1 << 24),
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
