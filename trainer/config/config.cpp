// Reading a config from a file, from arguments and from what a run has stored.
#include <algorithm>
#include <utility>

#include "kernels/support/text.h"
#include "trainer/config/reader.h"

namespace lockstep {
namespace {

KeyReader reader_of(Config& config) { return {keys_of(config), config.places}; }

/// A stored value as a user would have typed it.
Value as_typed(const Value& value) {
  return value.kind() == Value::Kind::text || value.kind() == Value::Kind::list ? value : Value(to_json(value));
}

/// The run's own copy goes first. `source` is the run, its ledger or one of its checkpoints.
std::string find_tokenizer(const std::string& stored, const Path& source) {
  std::error_code none;
  Path run = std::filesystem::is_directory(source, none) ? source : source.parent_path();
  while (run != source && (run.filename() == "checkpoints" || run.filename() == "superseded")) run = run.parent_path();
  const Path own = std::filesystem::absolute(run / kTokenizerFolder);
  return !stored.empty() && std::filesystem::exists(own / "tokenizer.json", none) ? own.string() : stored;
}

/// An older setup does not list them, so there a key that has its default's value is taken for one.
std::set<std::string> derived_keys(const Value& setup, const Config& config) {
  std::set<std::string> keys;
  for (const Value& key : items_or_none(setup["derived"])) {
    if (key.kind() == Value::Kind::text) keys.insert(key.text());
  }
  if (!setup["derived"].is_null()) return keys;
  const OptimizerConfig& optimizer = config.optimizer;
  if (optimizer.decay_steps == config.train.steps - optimizer.first_step) keys.insert("optimizer.decay_steps");
  if (optimizer.min_lr == optimizer.lr / 10) keys.insert("optimizer.min_lr");
  if (config.data.holdout == DataConfig().holdout && config.data.validation.empty()) keys.insert("data.holdout");
  return keys;
}

}  // namespace

bool is_hub_name(const std::string& word, const std::string& base) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_./").find(static_cast<char>(c)) != std::string_view::npos;
  };
  std::error_code none;
  return std::ranges::count(word, '/') == 1 && std::isalnum(static_cast<unsigned char>(word[0])) != 0 &&
         !word.ends_with('/') && std::ranges::all_of(word, is_allowed) &&
         !std::filesystem::exists(Path(base) / word.substr(0, word.find('/')), none);
}

Config read_config(const std::string& path, const std::vector<std::string>& overrides) {
  Config config;
  config.source = path;
  const Value file = read_yaml_file(path);
  if (file.is_null()) refuse("{}: is empty; a config has sections such as 'model:' and 'data:'", path);
  if (file.kind() != Value::Kind::map) {
    refuse("{}:{}: a config is a mapping with sections such as 'model:' and 'data:'", path, std::max(file.line, 1));
  }
  reader_of(config).set_all(file, "", path);
  reader_of(config).set_arguments(overrides);
  return config;
}

Config read_stored_config(const std::string& setup, const std::string& run, const std::vector<std::string>& overrides) {
  Config config = from_setup(setup, run);
  // What Lockstep worked out itself is worked out again, from the keys as they now are.
  const Config stored = config;
  for (const std::string& key : std::exchange(config.derived, {})) config.places.erase(key);
  config.places.erase("data.skip_sequences");
  config.algorithms.clear();
  reader_of(config).set_arguments(overrides);
  const std::string decay = "optimizer.decay_steps";
  const bool is_new_stage = config.optimizer.first_step != stored.optimizer.first_step;
  if (is_new_stage && config.place(decay) == run) config.places.erase(decay);
  // A copy of a run that has outlasted its schedule is to have that run's bits.
  if (!is_new_stage && config.train.steps == stored.train.steps &&
      stored.optimizer.decay_steps != stored.train.steps - stored.optimizer.first_step)
    inherit(config, stored, decay);
  return config;
}

void set_key(Config& config, const std::string& key, const Value& value, const std::string& place) {
  reader_of(config).set(key, as_typed(value), place, "");
}

void inherit(Config& config, const Config& from, std::string_view prefix) {
  Config source = from;
  for (const Key& key : keys_of(source)) {
    if (key.name.starts_with(prefix) && key.scope != Scope::content && !config.has(key.name)) {
      set_key(config, key.name, key.get(), from.source);
      if (from.derived.contains(key.name)) config.derived.insert(key.name);
    }
  }
}

std::string to_setup(const Config& config) {
  Config copy = config;
  Value keys = Value::map();
  for (const Key& key : keys_of(copy)) {
    if (key.applies) keys.set(key.name, key.get());
  }
  Value contents = Value::map();
  for (const auto& [key, content] : config.contents) contents.set(key, content);
  Value algorithms = Value::map();
  for (const auto& [product, algorithm] : config.algorithms) algorithms.set(product, algorithm);
  Value setup =
      Value::map({{"keys", keys}, {"contents", contents}, {"imported", config.imported}, {"algorithms", algorithms}});
  setup.set("derived", Value::list_of(std::vector(config.derived.begin(), config.derived.end())));
  if (!config.data.trusts_format) setup.set("checks_formats", true);
  if (!config.tokenizer.empty()) setup.set("tokenizer", config.tokenizer);
  return to_json(setup);
}

Config from_setup(const std::string& json, const std::string& source) {
  Config config;
  config.source = source;
  const Value setup = parse_json(json, source);
  if (!setup["job"].is_null())
    refuse("{}: is the record of a PyTorch job; triage, doctor, inspect, log, diff and rewind take such a run", source);
  const auto section = [&](const char* name, bool has_texts) -> const std::vector<Value::Member>& {
    const Value& found = setup[name];
    const auto is_text = [](const Value::Member& member) { return member.value.kind() == Value::Kind::text; };
    if (found.kind() != Value::Kind::map || (has_texts && !std::ranges::all_of(found.members(), is_text)))
      fail(Exit::damaged, "{}: the '{}' of its stored config are missing or malformed", source, name);
    return found.members();
  };
  KeyReader reader = reader_of(config);
  for (const auto& [key, value] : section("keys", false)) reader.set(key, as_typed(value), source, "");
  for (const auto& [key, content] : section("contents", true)) config.contents[key] = content.text();
  for (const auto& [product, algorithm] : section("algorithms", true)) config.algorithms[product] = algorithm.text();
  config.imported = setup["imported"];
  config.data.trusts_format = setup["checks_formats"].is_null();
  if (setup["tokenizer"].kind() == Value::Kind::text)
    config.tokenizer = find_tokenizer(setup["tokenizer"].text(), source);
  config.derived = derived_keys(setup, config);
  complete_model(config);
  check_math(config);
  return config;
}

static Value recipe_with(const Config& config, bool has_every_key) {
  Config copy = config;
  Value recipe = Value::map();
  for (const Key& key : keys_of(copy)) {
    if (key.scope == Scope::recipe && (key.applies || has_every_key)) recipe.set(key.name, key.get());
    if (key.scope == Scope::content) recipe.set(key.name, copy.contents.try_emplace(key.name, "none").first->second);
  }
  return recipe;
}

Value recipe_of(const Config& config) { return recipe_with(config, false); }

std::vector<std::string> recipe_differences(const Config& before, const Config& now, std::string_view prefix) {
  const Value old_recipe = recipe_with(before, true), new_recipe = recipe_with(now, true);
  Value applying = recipe_of(before);
  merge(applying, recipe_of(now));
  std::vector<std::string> lines;
  for (const auto& [key, value] : new_recipe.members()) {
    if (applying[key].is_null()) continue;
    const std::string was = as_typed(old_recipe[key]).text();
    const std::string is = as_typed(value).text();
    if (key.starts_with(prefix) && was != is) lines.push_back(fmt::format("{} ({}, now {})", key, was, is));
  }
  return lines;
}

}  // namespace lockstep
