#include "triage/campaign/output.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/support/text.h"
#include "triage/campaign/page.h"
#include "triage/campaign/results/duplication.h"
#include "triage/campaign/results/summary.h"

namespace lockstep::campaign {
namespace {

const std::set<std::string> kShares = {
    "factor",   "low",        "high",        "share",       "estimate",     "error",           "cost",
    "proposed", "uniform",    "gain",        "cost_of_all", "masked_share", "corrupted_share", "crashed_share",
    "executed", "fault_free", "with_faults", "changed"};

std::string cell(const std::string& key, const Value& value) {
  if (value.kind() != Value::Kind::real) return value.is_null() ? "-" : text_of(value);
  if (!std::isfinite(value.real())) return "-";
  if (kShares.contains(key)) return fmt::format("{:.1f}%", 100 * value.real());
  return fmt::format(fmt::runtime(value.real() >= 1000 && value.real() < 1e9 ? "{:.0f}" : "{:.3g}"), value.real());
}

std::string terminal_text(const Table& table) {
  const auto rows = cells_of(table);
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text = table.title + "\n";
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const bool is_list = table.rows.front().members()[i].value.kind() == Value::Kind::list;
      text += is_list ? "  " + row[i] : fmt::format(fmt::runtime(i == 0 ? "  {:<{}}" : "  {:>{}}"), row[i], widths[i]);
    }
    text += "\n";
  }
  return text + "\n";
}

/// Text that a spreadsheet would take for a formula gets an apostrophe.
std::string csv_cell(const Value& value) {
  std::string text = text_of(value);
  if (value.kind() != Value::Kind::text) return text;
  if (text.find_first_of("=+-@\t\r") == 0) text = fmt::format("'{}", text);
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

/// A map's values become columns of their own, and lists are left out.
void flatten(const Value& record, const std::string& prefix, std::map<std::string, size_t>& columns,
             std::vector<std::string>& row) {
  for (const auto& [key, value] : record.members()) {
    if (value.kind() == Value::Kind::map) flatten(value, prefix + key + "_", columns, row);
    if (value.kind() == Value::Kind::map || value.kind() == Value::Kind::list) continue;
    const size_t column = columns.try_emplace(prefix + key, columns.size()).first->second;
    row.resize(std::max(row.size(), column + 1));
    row[column] = csv_cell(value);
  }
}

std::string csv_text(const Records& trials) {
  std::map<std::string, size_t> columns;
  std::vector<std::vector<std::string>> rows(1);
  for (const Value* trial : trials) flatten(*trial, "", columns, rows.emplace_back());
  for (auto& row : rows) row.resize(columns.size());
  for (const auto& [name, column] : columns) rows.front()[column] = name;
  std::string text;
  for (const auto& row : rows) text += join(row, ",") + "\n";
  return text;
}

}  // namespace

std::vector<std::vector<std::string>> cells_of(const Table& table) {
  std::vector<std::vector<std::string>> rows(1);
  for (const auto& [key, value] : table.rows.front().members())
    std::ranges::replace(rows.front().emplace_back(key), '_', ' ');
  for (const Value& row : table.rows) {
    rows.emplace_back();
    for (const auto& [key, value] : row.members()) rows.back().push_back(cell(key, value));
  }
  return rows;
}

Result write_output(const Settings& settings, const std::vector<Scenario>& scenarios, const Records& records,
                    const Path& folder) {
  Records trials = records;
  std::erase_if(trials, [](const Value* r) { return !(*r)["classes"].is_null() || !(*r)["costs"].is_null(); });
  std::vector<Table> tables = summarize(settings, records);
  std::ranges::copy_if(duplication_tables(settings.protection.budget, scenarios, records), std::back_inserter(tables),
                       [](const Table& t) { return !t.rows.empty(); });
  Value counts = Value::map();
  for (const auto& [experiment, some] : group_by(trials, "experiment")) counts.set(experiment, some.size());
  Result result{Value::map({{"trials", trials.size()}, {"experiments", counts}, {"confidence", kConfidence}}), ""};
  for (const Table& table : tables) {
    result.json.set(table.name, Value::list(table.rows));
    if (!table.is_detail) result.text += terminal_text(table);
  }
  write_atomically(folder / "trials.csv", csv_text(trials));
  write_atomically(folder / "summary.json", to_json(result.json, 1) + "\n");
  write_atomically(folder / "report.html", campaign_page(settings.source, tables, trials));
  result.text +=
      fmt::format("DONE  {}; {} has report.html, with every bit and weight tensor, summary.json and trials.csv\n",
                  counted(std::ssize(trials), "trial"), folder.string());
  return result;
}

}  // namespace lockstep::campaign
