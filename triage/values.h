// Reading and writing JSON in which null stands for "none" or "not known".
#pragma once

#include <span>
#include <string>

#include "kernels/support/value.h"

namespace lockstep {

inline std::span<const Value> items_or_none(const Value& list) {
  return list.is_null() ? std::span<const Value>() : std::span(list.items());
}

inline std::string text_or_empty(const Value& value) { return value.is_null() ? "" : value.text(); }

inline Value null_if_empty(const std::string& text) { return text.empty() ? Value() : Value(text); }

/// Sets each member of `more` in `map`.
inline void merge(Value& map, const Value& more) {
  for (const auto& [key, value] : more.members()) map.set(key, value);
}

}  // namespace lockstep
