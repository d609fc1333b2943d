// A tree of JSON or YAML values. It is the seam behind which nlohmann-json and yaml-cpp stay.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lockstep {

class Value {
 public:
  enum class Kind { null, boolean, integer, real, text, list, map };
  struct Member;

  // These are defined after Member, which they need complete.
  Value();
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();
  Value(bool value);
  template <std::integral T>
  Value(T value);
  Value(double value);
  Value(std::string value);
  Value(std::string_view value);
  Value(const char* value);
  template <class T>
  Value(const std::optional<T>& value);

  static Value list(std::vector<Value> items);
  static Value list();
  static Value map(std::vector<Member> members);
  static Value map();
  /// The list of `convert(item)` for each of `items`.
  template <class Range, class Convert>
  static Value list_of(const Range& items, Convert convert) {
    Value result = list();
    for (const auto& item : items) result.push(convert(item));
    return result;
  }
  template <class Range>
  static Value list_of(const Range& items) {
    return list_of(items, [](const auto& item) { return Value(item); });
  }

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::null; }

  // Each of these refuses a value of another kind.
  bool boolean() const;
  int64_t integer() const;
  double real() const;
  const std::string& text() const;
  const std::vector<Value>& items() const;
  const std::vector<Member>& members() const;

  /// The member named `key`, or null.
  const Value& operator[](std::string_view key) const;
  void set(const std::string& key, Value value);
  void push(Value value);

  /// Where a YAML value stood, from 1.
  int line = 0;

 private:
  void expect(Kind kind) const;

  Kind kind_ = Kind::null;
  int64_t integer_ = 0;
  double real_ = 0;
  std::string text_;
  std::vector<Value> items_;
  std::vector<Member> members_;
};

struct Value::Member {
  std::string key;
  Value value;
};

inline Value::Value() = default;
inline Value::Value(bool value) : kind_(Kind::boolean), integer_(value ? 1 : 0) {}
template <std::integral T>
Value::Value(T value) : kind_(Kind::integer), integer_(static_cast<int64_t>(value)) {}
inline Value::Value(double value) : kind_(Kind::real), real_(value) {}
inline Value::Value(std::string value) : kind_(Kind::text), text_(std::move(value)) {}
inline Value::Value(std::string_view value) : Value(std::string(value)) {}
inline Value::Value(const char* value) : Value(std::string(value)) {}
template <class T>
Value::Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}

// For JSON in which null stands for "none" or "not known".
std::span<const Value> items_or_none(const Value& list);
std::string text_or_empty(const Value& value);
Value null_if_empty(const std::string& text);

/// Sets each member of `more` in `map`.
void merge(Value& map, const Value& more);

/// One line of JSON. Numbers that are not finite become null.
std::string to_json(const Value& value, int indent = -1);
/// `source` names the text in errors. Of a repeated key the last value counts, unless that is refused.
Value parse_json(std::string_view text, std::string_view source, bool refuses_repeats = false);
/// Gives `take` each member of one JSON object, with null for a list or map, much faster than `parse_json` would.
void parse_members(std::string_view text, const std::function<void(std::string_view key, const Value&)>& take);
/// Every scalar comes back as text, for the caller to read by the type it expects. Repeated keys are refused.
Value parse_yaml(const std::string& text, std::string_view source);
Value read_yaml_file(const std::string& path);

}  // namespace lockstep
