#include "triage/campaign/page.h"

#include <algorithm>

#include "kernels/support/text.h"
#include "triage/campaign/output.h"
#include "triage/page/html.h"

namespace lockstep::campaign {
namespace {

constexpr size_t kMostCurves = 100;
/// One wrecked run would flatten all other curves.
constexpr double kHighest = 9;
const std::vector<std::pair<double, html::Swatch>> kHeat = {{0, {"none visible", "#d9dee6"}},
                                                            {0.05, {"up to 5%", "#fdd49e"}},
                                                            {0.2, {"20%", "#fc8d59"}},
                                                            {0.5, {"50%", "#d7301f"}},
                                                            {1, {"100%", "#7f0000"}}};

/// A row for each value of `down`, and a column for each number in `across`.
std::string heat_map(const std::string& title, const Records& trials, const std::string& down,
                     const std::string& across) {
  html::Grid grid{across, -0.5, 0.5};
  for (const auto& [limit, swatch] : kHeat) grid.legend.push_back(swatch);
  for (const auto& [name, of_row] : group_by(trials, down)) {
    html::Row row{name};
    for (const auto& [text, some] : group_by(of_row, across)) {
      const std::optional<int64_t> number = parse_integer(text);
      if (!number) continue;
      const auto x = static_cast<double>(*number);
      const Rate rate = visible_rate(some);
      const auto heat = std::ranges::find_if(kHeat, [&](const auto& step) { return rate.value() <= step.first; });
      row.cells.push_back({x - 0.48, x + 0.48, heat->second.color,
                           fmt::format("{}, {} {}: {} of {} visible", name, across, text, rate.wrong, rate.tried)});
      grid.end = std::max(grid.end, x + 0.5);
    }
    if (!row.cells.empty()) grid.rows.push_back(row);
  }
  return grid.rows.empty()
             ? ""
             : html::section(title, "The share of visible failures. White has no trial.", html::draw(grid));
}

std::string courses(const Records& trials) {
  if (trials.empty()) return "";
  std::string markup;
  for (const auto& [field, label] : {std::pair{"distance", "distance"}, {"loss_change", "loss, change"}}) {
    html::Chart chart{"steps after the fault", label, true};
    for (const auto& [manner, color] : {std::pair{"unclipped", "#c53030"}, {"clipped", "#2b6cb0"}}) {
      bool is_named = false;
      for (const Value* trial : std::span(trials).first(std::min(trials.size(), kMostCurves))) {
        html::Series series{"", color, {}};
        for (const Value& point : (*trial)[manner]["course"].items()) {
          if (!point[field].is_null() && point[field].real() != 0)
            series.points.push_back({point["after"].real(), std::min(std::abs(point[field].real()), kHighest)});
        }
        if (series.points.size() < 2) continue;
        if (!std::exchange(is_named, true)) series.text = manner;
        chart.series.push_back(series);
      }
    }
    markup += html::draw(chart);
  }
  return html::section(
      "The long-term effect",
      "A line for each fault that changed anything: the weights' distance from the fault-free ones, over "
      "their norm, and the size of the change in the loss. Both are cut off at 9.",
      markup);
}

std::string table_part(const Table& table) {
  auto rows = cells_of(table);
  for (auto& row : rows) std::ranges::transform(row, row.begin(), html::escaped);
  const std::string markup = html::table(rows);
  const std::string summary = html::tag("summary", counted(std::ssize(table.rows), "row"));
  return html::section(table.title, table.caption, table.is_detail ? html::tag("details", summary + markup) : markup);
}

}  // namespace

std::string campaign_page(const std::string& source, const std::vector<Table>& tables, const Records& trials) {
  const std::string title = fmt::format("{} of {}", counted(std::ssize(trials), "trial"), source);
  std::string body = html::tag("h1", html::escaped(title)) + table_part(tables.front());
  const Records tensor = where(trials, "experiment", "tensor");
  for (const auto& [type, some] : group_by(tensor, "type")) {
    body += heat_map("Kind of op against bit, in " + type, some, "kind", "bit");
    body += heat_map("Layer against bit, in " + type, some, "layer", "bit");
  }
  body += heat_map("Class of GPU instruction against bit", where(trials, "experiment", "gpu"), "class", "bit");
  body += heat_map("Kind of op against layer", tensor, "kind", "layer");
  body += heat_map("Kind of op against the bit of an integer register",
                   where(where(trials, "experiment", "instruction"), "group", "scalar integer"), "kind", "bit");
  body += courses(where(trials, "experiment", "long_term"));
  for (const Table& table : std::span(tables).subspan(1)) body += table_part(table);
  return html::page("Lockstep: " + title, body);
}

}  // namespace lockstep::campaign
