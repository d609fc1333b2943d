#include "kernels/support/value.h"

#include <array>

#include "kernels/support/error.h"

namespace lockstep {

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

Value Value::list(std::vector<Value> items) {
  Value value;
  value.kind_ = Kind::list;
  value.items_ = std::move(items);
  return value;
}

Value Value::map(std::vector<Member> members) {
  Value value;
  value.kind_ = Kind::map;
  value.members_ = std::move(members);
  return value;
}

Value Value::list() { return list(std::vector<Value>()); }

Value Value::map() { return map(std::vector<Member>()); }

void Value::expect(Kind kind) const {
  static constexpr std::array kNames = {"nothing", "true or false", "a whole number", "a number",
                                        "text",    "a list",        "a mapping"};
  if (kind_ != kind) {
    refuse("expected {} but found {}", kNames.at(static_cast<size_t>(kind)), kNames.at(static_cast<size_t>(kind_)));
  }
}

bool Value::boolean() const {
  expect(Kind::boolean);
  return integer_ != 0;
}

int64_t Value::integer() const {
  expect(Kind::integer);
  return integer_;
}

double Value::real() const {
  if (kind_ == Kind::integer) return static_cast<double>(integer_);
  expect(Kind::real);
  return real_;
}

const std::string& Value::text() const {
  expect(Kind::text);
  return text_;
}

const std::vector<Value>& Value::items() const {
  expect(Kind::list);
  return items_;
}

const std::vector<Value::Member>& Value::members() const {
  expect(Kind::map);
  return members_;
}

const Value& Value::operator[](std::string_view key) const {
  static const Value null;
  for (const Member& member : members_) {
    if (member.key == key) return member.value;
  }
  return null;
}

void Value::set(const std::string& key, Value value) {
  expect(Kind::map);
  for (Member& member : members_) {
    if (member.key == key) {
      member.value = std::move(value);
      return;
    }
  }
  members_.push_back({key, std::move(value)});
}

void Value::push(Value value) {
  expect(Kind::list);
  items_.push_back(std::move(value));
}

std::span<const Value> items_or_none(const Value& list) {
  return list.is_null() ? std::span<const Value>() : std::span(list.items());
}

std::string text_or_empty(const Value& value) { return value.is_null() ? "" : value.text(); }

Value null_if_empty(const std::string& text) { return text.empty() ? Value() : Value(text); }

void merge(Value& map, const Value& more) {
  for (const auto& [key, value] : more.members()) map.set(key, value);
}

}  // namespace lockstep
