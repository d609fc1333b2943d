// Reading a config from a file, from arguments and from what a run has stored.
#include <algorithm>
#include <set>

#include "kernels/support/text.h"
#include "trainer/config/keys.h"

namespace lockstep {
namespace {

/// The name that a mistyped key most likely meant.
std::string key_suggestion(const std::string& name, const std::vector<Key>& keys) {
  // What other trainers call our keys.
  static const std::map<std::string, std::string> kElsewhere = {
      {"optimizer.learning_rate", "optimizer.lr"}, {"optimizer.eps", "optimizer.epsilon"},
      {"optimizer.grad_clip", "optimizer.clip"},   {"train.batch_size", "train.microbatch_size"},
      {"train.max_steps", "train.steps"},          {"train.dtype", "train.precision"},
      {"model.kv_heads", "model.key_heads"},       {"model.vocab_size", "model.vocab"},
      {"model.block_size", "model.context"},       {"model.n_embd", "model.width"},
      {"model.head_dim", "model.head_size"},       {"data.val", "data.validation"}};
  std::vector<std::string> names;
  for (const Key& key : keys) {
    // The right word in the wrong section.
    if (key.name.substr(key.name.rfind('.') + 1) == name.substr(name.rfind('.') + 1))
      return suggestion(key.name, {key.name});
    names.push_back(key.name);
  }
  if (std::string near = suggestion(name, names); !near.empty()) return near;
  for (const auto& [theirs, ours] : kElsewhere) {
    if (!suggestion(name, {theirs}).empty()) return suggestion(ours, {ours});
  }
  return "";
}

class Reader {
 public:
  explicit Reader(Config& config) : config_(config), keys_(keys_of(config)) {}

  void set(const std::string& name, const Value& value, const std::string& place, const Path& base) {
    const auto key = std::ranges::find(keys_, name, &Key::name);
    if (key == keys_.end()) {
      if (is_section(name))
        refuse("{}: '{}' is a section, and takes keys such as '{}'", place, name, first_in(name)->name);
      refuse("{}: unknown key '{}'{}", place, name, key_suggestion(name, keys_));
    }
    if (!seen_.insert(name).second)
      refuse("{}: key '{}' is repeated; it is also set at {}", place, name, config_.place(name));
    if (value.is_null()) refuse("{}: '{}' has no value; it must be {}", place, name, key->expected);
    if (!key->set(value, base)) {
      const std::string found = value.kind() == Value::Kind::text ? ", not '" + value.text() + "'" : "";
      refuse("{}: '{}' must be {}{}", place, name, key->expected, found);
    }
    config_.places[name] = place;
  }

  void set_all(const Value& mapping, const std::string& prefix, const Path& file) {
    for (const auto& [word, value] : mapping.members()) {
      const std::string name = prefix + word;
      if (value.kind() == Value::Kind::map && std::ranges::find(keys_, name, &Key::name) == keys_.end()) {
        set_all(value, name + ".", file);
      } else if (!value.is_null() || !is_section(name)) {
        set(name, value, fmt::format("{}:{}", file.string(), value.line), file.parent_path());
      }
    }
  }

 private:
  std::vector<Key>::const_iterator first_in(const std::string& section) const {
    return std::ranges::find_if(keys_, [&](const Key& key) { return key.name.starts_with(section + "."); });
  }
  bool is_section(const std::string& name) const { return first_in(name) != keys_.end(); }

  Config& config_;
  std::vector<Key> keys_;
  std::set<std::string> seen_;
};

/// A stored value as a user would have typed it.
Value as_typed(const Value& value) {
  return value.kind() == Value::Kind::text || value.kind() == Value::Kind::list ? value : Value(to_json(value));
}

}  // namespace

Config read_config(const std::string& path, const std::vector<std::string>& overrides) {
  Config config;
  config.source = path;
  const Value file = read_yaml_file(path);
  if (file.kind() != Value::Kind::map) {
    refuse("{}:{}: a config is a mapping with sections such as 'model:' and 'data:'", path, std::max(file.line, 1));
  }
  Reader(config).set_all(file, "", path);

  Reader arguments(config);
  for (const std::string& argument : overrides) {
    const std::string place = fmt::format("argument '{}'", argument);
    const size_t equals = argument.find('=');
    if (equals == std::string::npos) refuse("{}: expected KEY=VALUE, such as train.steps=100", place);
    const std::string text = argument.substr(equals + 1);
    const bool is_list = text.starts_with('[') && text.ends_with(']');
    arguments.set(argument.substr(0, equals), is_list ? parse_yaml(text, place) : Value(text), place, "");
  }
  return config;
}

void set_key(Config& config, const std::string& key, const Value& value, const std::string& place) {
  Reader(config).set(key, as_typed(value), place, "");
}

void inherit(Config& config, const Config& from, std::string_view prefix) {
  Config source = from;
  for (const Key& key : keys_of(source)) {
    if (key.name.starts_with(prefix) && key.scope != Scope::content && !config.has(key.name)) {
      set_key(config, key.name, key.get(), from.source);
    }
  }
}

std::string to_setup(const Config& config) {
  Config copy = config;
  Value keys = Value::map();
  for (const Key& key : keys_of(copy)) keys.set(key.name, key.get());
  Value contents = Value::map();
  for (const auto& [key, content] : config.contents) contents.set(key, content);
  Value algorithms = Value::map();
  for (const auto& [product, algorithm] : config.algorithms) algorithms.set(product, algorithm);
  return to_json(
      Value::map({{"keys", keys}, {"contents", contents}, {"imported", config.imported}, {"algorithms", algorithms}}));
}

Config from_setup(const std::string& json, const std::string& source) {
  Config config;
  config.source = source;
  const Value setup = parse_json(json, source);
  Reader reader(config);
  for (const auto& [key, value] : setup["keys"].members()) reader.set(key, as_typed(value), source, "");
  for (const auto& [key, content] : setup["contents"].members()) config.contents[key] = content.text();
  for (const auto& [product, algorithm] : setup["algorithms"].members()) config.algorithms[product] = algorithm.text();
  config.imported = setup["imported"];
  return config;
}

Value recipe_of(const Config& config) {
  Config copy = config;
  Value recipe = Value::map();
  for (const Key& key : keys_of(copy)) {
    if (key.scope == Scope::recipe) recipe.set(key.name, key.get());
    if (key.scope == Scope::content) recipe.set(key.name, copy.contents.try_emplace(key.name, "none").first->second);
  }
  return recipe;
}

std::vector<std::string> recipe_differences(const Config& before, const Config& now, std::string_view prefix) {
  const Value old_recipe = recipe_of(before);
  const Value new_recipe = recipe_of(now);
  std::vector<std::string> lines;
  for (const auto& [key, value] : new_recipe.members()) {
    const std::string was = as_typed(old_recipe[key]).text();
    const std::string is = as_typed(value).text();
    if (key.starts_with(prefix) && was != is) lines.push_back(fmt::format("{} ({}, now {})", key, was, is));
  }
  return lines;
}

}  // namespace lockstep
