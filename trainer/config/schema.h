// JSON Schemas of the kinds of value. Each also takes the spellings that the reader takes and YAML leaves as text.
#pragma once

#include "kernels/support/value.h"

namespace lockstep::schema {

/// `type` is integer or number. `most` may be null.
Value number(const char* type, const Value& least, const Value& most);
Value boolean();
Value text();
Value word_of(const std::vector<std::string>& words);
Value any_of(std::vector<Value> schemas);
Value one_or_list(const Value& item);

}  // namespace lockstep::schema
