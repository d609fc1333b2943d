#include "trainer/config/schema.h"

#include "kernels/support/text.h"
#include "trainer/config/keys.h"

namespace lockstep {
namespace {

Value text_like(const std::string& pattern) { return Value::map({{"type", "string"}, {"pattern", pattern}}); }

/// JSON Schema's patterns have no flag for this.
Value in_any_case(const std::vector<std::string>& words) {
  std::string pattern;
  for (const char c : join(words, "|"))
    pattern += c >= 'a' && c <= 'z' ? std::string{'[', c, static_cast<char>(c - 'a' + 'A'), ']'} : std::string{c};
  return text_like("^(" + pattern + ")$");
}

/// Each key under `prefix` by the rest of its name, and each section on the way to one.
Value section(const std::vector<Key>& keys, const std::string& prefix) {
  Value properties = Value::map();
  for (const Key& key : keys) {
    if (!key.name.starts_with(prefix)) continue;
    const std::string rest = key.name.substr(prefix.size());
    for (size_t dot = rest.find('.'); dot != std::string::npos; dot = rest.find('.', dot + 1)) {
      if (properties[rest.substr(0, dot)].is_null())
        properties.set(rest.substr(0, dot), section(keys, prefix + rest.substr(0, dot + 1)));
    }
    properties.set(rest, Value::map({{"$ref", "#/$defs/" + key.name}}));
  }
  return Value::map(
      {{"type", Value::list({"object", "null"})}, {"properties", properties}, {"additionalProperties", false}});
}

}  // namespace

namespace schema {

Value number(const char* type, const Value& least, const Value& most) {
  Value plain = Value::map({{"type", type}, {"minimum", least}});
  if (!most.is_null()) plain.set("maximum", most);
  return any_of({plain, text_like(std::string(least.real() < 0 ? "^-?" : "^") +
                                  R"(\+?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?$)")});
}

Value boolean() {
  return any_of({Value::map({{"type", "boolean"}}), in_any_case({"true", "false", "yes", "no", "on", "off"})});
}

Value text() { return Value::map({{"type", Value::list({"string", "number", "boolean"})}}); }

Value word_of(const std::vector<std::string>& words) {
  return any_of({Value::map({{"enum", Value::list_of(words)}}), in_any_case(words)});
}

Value any_of(std::vector<Value> schemas) { return Value::map({{"anyOf", Value::list(std::move(schemas))}}); }

Value one_or_list(const Value& item) { return any_of({item, Value::map({{"type", "array"}, {"items", item}})}); }

}  // namespace schema

Value json_schema(const std::vector<Key>& keys, const std::string& title) {
  Value definitions = Value::map();
  for (const Key& key : keys) {
    Value definition = key.schema();
    definition.set("description", fmt::format("Must be {}. {}", key.expected,
                                              key.scope == Scope::launch ? "May change from launch to launch."
                                                                         : "Part of the recipe."));
    definitions.set(key.name, definition);
  }
  return Value::map({{"$schema", "https://json-schema.org/draft/2020-12/schema"},
                     {"title", title},
                     {"type", "object"},
                     {"properties", section(keys, "")["properties"]},
                     {"additionalProperties", false},
                     {"$defs", definitions}});
}

}  // namespace lockstep
