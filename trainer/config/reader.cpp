#include "trainer/config/reader.h"

#include <algorithm>

#include "kernels/support/text.h"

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
    if (std::ranges::count(names, ours) > 0 && !suggestion(name, {theirs}).empty()) return suggestion(ours, {ours});
  }
  return "";
}

}  // namespace

void KeyReader::set(const std::string& name, const Value& value, const std::string& place, const Path& base) {
  const auto key = std::ranges::find(keys_, name, &Key::name);
  if (key == keys_.end()) {
    if (is_section(name))
      refuse("{}: '{}' is a section, and takes keys such as '{}'", place, name, first_in(name)->name);
    refuse("{}: unknown key '{}'{}", place, name, key_suggestion(name, keys_));
  }
  if (!seen_.insert(name).second)
    refuse("{}: key '{}' is repeated; it is also set at {}", place, name, places_.at(name));
  if (value.is_null()) refuse("{}: '{}' has no value; it must be {}", place, name, key->expected);
  if (!key->set(value, base)) {
    const std::string found = value.kind() == Value::Kind::text ? ", not '" + value.text() + "'" : "";
    const bool is_ascii = std::ranges::all_of(found, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
    refuse("{}: '{}' must be {}{}{}", place, name, key->expected, found,
           is_ascii ? "" : ", which has a typographic quote, dash or space, or another character that is not ASCII");
  }
  places_[name] = place;
}

void KeyReader::set_all(const Value& mapping, const std::string& prefix, const Path& file) {
  for (const auto& [word, value] : mapping.members()) {
    const std::string name = prefix + word;
    if (value.kind() == Value::Kind::map && std::ranges::find(keys_, name, &Key::name) == keys_.end()) {
      set_all(value, name + ".", file);
    } else if (!value.is_null() || !is_section(name)) {
      set(name, value, fmt::format("{}:{}", file.string(), value.line), file.parent_path());
    }
  }
}

void KeyReader::set_arguments(const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    const std::string place = fmt::format("argument '{}'", argument);
    const size_t equals = argument.find('=');
    if (equals == std::string::npos) refuse("{}: expected KEY=VALUE, such as train.steps=100", place);
    const std::string text = argument.substr(equals + 1);
    const bool is_list = text.starts_with('[') && text.ends_with(']');
    set(argument.substr(0, equals), is_list ? parse_yaml(text, place) : Value(text), place, "");
  }
}

std::vector<Key>::const_iterator KeyReader::first_in(const std::string& section) const {
  return std::ranges::find_if(keys_, [&](const Key& key) { return key.name.starts_with(section + "."); });
}

}  // namespace lockstep
