#include "triage/campaign/results/table.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace lockstep::campaign {

std::string text_of(const Value& value) {
  return value.is_null() ? "" : value.kind() == Value::Kind::text ? value.text() : to_json(value);
}

Records where(const Records& records, const std::string& field, const std::string& text) {
  Records some;
  std::ranges::copy_if(records, std::back_inserter(some), [&](const Value* r) { return text_of((*r)[field]) == text; });
  return some;
}

std::vector<std::pair<std::string, Records>> group_by(const Records& records,
                                                      const std::function<std::string(const Value&)>& key) {
  std::map<std::string, Records> groups;
  for (const Value* record : records) groups[key(*record)].push_back(record);
  groups.erase("");
  std::vector<std::pair<std::string, Records>> sorted(groups.begin(), groups.end());
  std::ranges::sort(sorted,
                    [](const auto& a, const auto& b) { return strverscmp(a.first.c_str(), b.first.c_str()) < 0; });
  return sorted;
}

std::vector<std::pair<std::string, Records>> group_by(const Records& records, const std::string& field) {
  return group_by(records, [&](const Value& record) { return text_of(record[field]); });
}

Rate visible_rate(const Records& records) {
  return rate_of(std::ssize(where(records, "visible", "true")), std::ssize(records), kConfidence);
}

Value outcome_row(const std::string& heading, const std::string& text, const Records& records) {
  const Rate rate = visible_rate(records);
  Value row = Value::map({{heading, text}, {"trials", records.size()}});
  for (const char* outcome : {"masked", "silent", "unrecoverable"})
    row.set(outcome, where(records, "outcome", outcome).size());
  row.set("visible", rate.wrong);
  row.set("factor", rate.value());
  row.set("low", rate.low);
  row.set("high", rate.high);
  return row;
}

Table breakdown(Table table, const std::string& heading, const std::vector<std::pair<std::string, Records>>& groups) {
  for (const auto& [text, records] : groups) table.rows.push_back(outcome_row(heading, text, records));
  return table;
}

}  // namespace lockstep::campaign
