// Counting trials' records into tables.
#pragma once

#include <functional>

#include "kernels/support/value.h"
#include "triage/evidence/odds.h"

namespace lockstep::campaign {

using Records = std::vector<const Value*>;
constexpr double kConfidence = 0.95;

/// A text or a number as it is written, and nothing for null.
std::string text_of(const Value& value);
Records where(const Records& records, const std::string& field, const std::string& text);
/// By what `key` gives, with numbers in their order. Those for which it gives nothing are left out.
std::vector<std::pair<std::string, Records>> group_by(const Records& records,
                                                      const std::function<std::string(const Value&)>& key);
std::vector<std::pair<std::string, Records>> group_by(const Records& records, const std::string& field);

struct Table {
  /// Its key in JSON.
  std::string name;
  std::string title;
  std::string caption;
  /// Maps with the same keys.
  std::vector<Value> rows{};
  /// Long ones are left off the terminal.
  bool is_detail = false;
};

Rate visible_rate(const Records& records);
/// The outcomes of some trials, and their vulnerability factor with its interval.
Value outcome_row(const std::string& heading, const std::string& text, const Records& records);
Table breakdown(Table table, const std::string& heading, const std::vector<std::pair<std::string, Records>>& groups);

}  // namespace lockstep::campaign
