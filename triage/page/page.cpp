#include "triage/page/page.h"

#include <algorithm>

namespace lockstep {
namespace {

using namespace html;

constexpr int64_t kMostRows = 32;
constexpr size_t kMostElements = 8;

std::string verdict_part(const Report& report) {
  const std::string text = describe_verdict(report);
  const size_t end = text.find("\n ");
  std::string markup = tag("h1", escaped(text.substr(0, end))) + tag("p", escaped(explain(report)), "plain");
  if (const auto commands = next_commands(report); !commands.empty())
    markup += tag("pre", escaped(join(commands, "\n")), "next");
  if (end != std::string::npos) markup += tag("pre", escaped(report_line("run", report.run) + text.substr(end + 1)));
  return tag("div", markup, fmt::format("verdict {}", name_of(report.verdict)));
}

std::string course_part(const Report& report, const Timeline& timeline) {
  std::vector<double> wrong;
  for (const Finding& finding : report.mismatches) {
    if (!finding.in_replay) wrong.push_back(static_cast<double>(finding.step));
  }
  std::vector<html::Marks> marks = {{"checkpoint", kDark, timeline.checkpoints, true},
                                    {"alarm, dismissed", kPurple, timeline.anomalies, true},
                                    {"fault caught in training", kOrange, timeline.incidents},
                                    {"wrong step", kRed, wrong}};
  const std::string norm =
      html::draw(html::Chart{"step", "gradient norm", true, {{"", kBlue, timeline.grad_norm}}, marks});
  for (html::Marks& some : marks) some.text.clear();
  return html::section("Loss and gradient norm", "Over the whole run.",
                       html::draw(html::Chart{"", "loss", false, {{"", kBlue, timeline.loss}}, marks}) + norm);
}

/// In a long run, the steps around the first wrong one take up less than a pixel of the whole.
std::string surroundings_part(const Report& report, const Timeline& timeline) {
  constexpr double kStepsAround = 25;
  const auto first = std::ranges::find(report.findings, false, &Finding::in_replay);
  if (first == report.findings.end() && !report.anomaly) return "";
  const auto step = static_cast<double>(first != report.findings.end() ? first->step : report.anomaly->step);
  const auto chart = [&](const char* x_text, const char* y_text, std::vector<html::Point> points, const char* mark) {
    std::erase_if(points, [&](const html::Point& p) { return std::abs(p.x - step) > kStepsAround; });
    return html::draw(html::Chart{x_text, y_text, false, {{"", kBlue, points}}, {{mark, kRed, {step}}}});
  };
  return html::section(
      fmt::format("Around step {}", step),
      "The loss and the gradient norm, as the ledger recorded them. A small fault leaves no mark on either.",
      chart("", "loss", timeline.loss, "") +
          chart("step", "gradient norm", timeline.grad_norm,
                first != report.findings.end() ? "first wrong step" : "out of range"));
}

const std::vector<html::Swatch> kWorkLegend = {{"wrong", kRed},
                                               {"caught in training", kOrange},
                                               {"verified by a second device", kBlue},
                                               {"at least half verified", kPaleBlue},
                                               {"rechecked only by itself", kPurple},
                                               {"unchecked", kGrey}};

const html::Swatch* swatch_for(const WorkMap::Counts& counts) {
  const auto [unchecked, self_checked, verified, repaired, wrong] = counts;
  if (wrong > 0) return &kWorkLegend[0];
  if (repaired > 0) return &kWorkLegend[1];
  if (unchecked + self_checked + verified == 0) return nullptr;
  if (unchecked + self_checked == 0) return &kWorkLegend[2];
  if (verified >= unchecked + self_checked) return &kWorkLegend[3];
  return &kWorkLegend[self_checked > unchecked ? 4 : 5];
}

/// One row for some devices. Equal neighbours are one cell, and faults are drawn last, so that nothing covers them.
html::Row work_row(const WorkMap& map, const std::vector<const WorkMap::Line*>& lines) {
  html::Row row{lines.size() == 1 ? lines.front()->device
                                  : fmt::format("{} +{}", lines.front()->device, lines.size() - 1)};
  std::vector<std::pair<StepRange, const html::Swatch*>> runs;
  for (int64_t column = 0; column < std::ssize(lines.front()->columns); ++column) {
    WorkMap::Counts counts{};
    for (const WorkMap::Line* line : lines)
      std::ranges::transform(counts, line->columns[column], counts.begin(), std::plus());
    if (runs.empty() || runs.back().second != swatch_for(counts))
      runs.emplace_back(map.steps_of(column), swatch_for(counts));
    runs.back().first.last = map.steps_of(column).last;
  }
  std::ranges::stable_sort(runs, std::greater(), [](const auto& run) { return run.second; });
  for (const auto& [steps, swatch] : runs) {
    if (swatch == nullptr) continue;
    row.cells.push_back({static_cast<double>(steps.first) - 0.5, static_cast<double>(steps.last) + 0.5, swatch->color,
                         fmt::format("{}, {}: {}", row.text, describe(std::vector{steps}), swatch->text)});
    row.is_strong |= swatch == kWorkLegend.data();
  }
  return row;
}

std::string work_part(const WorkMap& map) {
  html::Grid grid{"step",
                  static_cast<double>(map.steps().first) - 0.5,
                  static_cast<double>(map.steps().last) + 0.5,
                  {},
                  kWorkLegend};
  const bool is_crowded = std::ssize(map.lines()) > kMostRows;
  std::vector<const WorkMap::Line*> others;
  for (const WorkMap::Line& line : map.lines()) {
    const bool has_fault = std::ranges::any_of(line.columns, [](const WorkMap::Counts& counts) {
      return counts[static_cast<size_t>(Work::wrong)] + counts[static_cast<size_t>(Work::repaired)] > 0;
    });
    if (is_crowded && has_fault && std::ssize(grid.rows) < kMostRows / 2) {
      grid.rows.push_back(work_row(map, {&line}));
    } else {
      others.push_back(&line);
    }
  }
  const int64_t each = divide_up(std::ssize(others), kMostRows);
  for (int64_t first = 0; first < std::ssize(others); first += each)
    grid.rows.push_back(
        work_row(map, {others.begin() + first, others.begin() + std::min(first + each, std::ssize(others))}));
  return html::section("Who computed what",
                       is_crowded ? fmt::format("{}. Those with a fault come first, and the others share rows.",
                                                counted(std::ssize(map.lines()), "device"))
                                  : "Each device's recorded work. Hover over a cell for its steps.",
                       html::draw(grid));
}

std::string departures_part(const std::vector<Value>& departures) {
  static const std::vector<std::pair<double, html::Swatch>> kFactors = {{1, {"usual", kGrey}},
                                                                        {1.5, {"up to 1.5 times outside", kPaleBlue}},
                                                                        {10, {"up to 10 times", kOrange}},
                                                                        {1e300, {"more", kRed}}};
  html::Grid grid{"layer: -1 is the embedding, and the last the head", -1.5, -0.5};
  for (const auto& [limit, swatch] : kFactors) grid.legend.push_back(swatch);
  for (const Value& note : departures) {
    const bool was_wrong = !note["device"].is_null();
    html::Row& row = grid.rows.emplace_back(
        html::Row{to_json(note["request"]).substr(0, 16) + (was_wrong ? ", wrong" : ""), {}, was_wrong});
    for (double x = -1; const auto& [layer, value] : note["layers"].members()) {
      const double factor = value.is_null() ? 1 : value.real();
      const auto heat = std::ranges::find_if(kFactors.begin(), kFactors.end() - 1,
                                             [&](const auto& step) { return factor <= step.first; });
      row.cells.push_back(
          {x - 0.48, x + 0.48, heat->second.color, fmt::format("{}, {}: {:.3g} times", row.text, layer, factor)});
      grid.end = std::max(grid.end, ++x - 0.5);
    }
  }
  return html::section(
      "Departures from the usual activations",
      "A row for each request that departed, and so was computed again. Only those marked wrong got other bits then.",
      html::draw(grid));
}

std::string tree_part(const Report& report) {
  const auto devices = static_cast<double>(report.probed_devices.size());
  html::Grid grid{"rank", -0.5, devices - 0.5, {}, {{"failed", kRed}, {"passed", kBlue}}};
  for (const bool passed : {true, false}) {
    for (const Probed& probed : report.tree) {
      while (std::ssize(grid.rows) < probed.round) grid.rows.push_back({fmt::format("round {}", grid.rows.size() + 1)});
      if (probed.passed != passed) continue;
      const Pool& pool = probed.pool;
      const std::string names =
          report.probed_devices[pool.first] + (pool.size() > 1 ? " to " + report.probed_devices[pool.end - 1] : "");
      grid.rows[probed.round - 1].cells.push_back(
          {pool.first - 0.5, pool.end - 0.5 - devices / 400, passed ? kBlue : kRed, names, names});
    }
  }
  std::string caption = "Each pool replayed the steps as a job of its own, and one that failed was halved.";
  if (report.repeats > 0)
    caption += fmt::format(" {} followed, with every device alone.", counted(*report.repeats, "repeat"));
  return html::section("Bisection over devices", caption, html::draw(grid));
}

/// Sign, exponent and fraction stand apart, and the bits of `mask` are marked.
std::string bits_markup(Type type, uint64_t bits, uint64_t mask) {
  const int64_t width = 8 * size_of(type);
  const int64_t fraction = type == Type::fp32 ? 23 : type == Type::bf16 ? 7 : type == Type::fp16 ? 10 : 52;
  std::string markup;
  for (int64_t bit = width - 1; bit >= 0; --bit) {
    const std::string digit = (bits >> bit & 1) != 0 ? "1" : "0";
    markup += (mask >> bit & 1) != 0 ? tag("mark", digit) : digit;
    if ((is_storage_type(type) || type == Type::fp64) && (bit == width - 1 || bit == fraction)) markup += "&nbsp;";
  }
  return markup;
}

std::string bits_part(const Finding& finding, const Difference& d) {
  std::vector<std::vector<std::string>> rows = {{"element", "row, column", "expected<br>observed", "value", "XOR"}};
  for (const WrongElement& e : std::span(d.elements).first(std::min(kMostElements, d.elements.size()))) {
    const uint64_t mask = e.expected ^ e.observed;
    rows.push_back({std::to_string(e.index), fmt::format("{}, {}", e.index / d.columns, e.index % d.columns),
                    bits_markup(d.type, e.expected, 0) + "<br>" + bits_markup(d.type, e.observed, mask),
                    value_text(d.type, e.expected) + "<br>" + value_text(d.type, e.observed), bits_text(d.type, mask)});
  }
  return html::section(
      "The wrong bits of " + finding.seat->device.name,
      fmt::format("{}{} in {}: {} wrong; the pattern is {}.", finding.op.empty() ? "" : finding.op + ", ", d.output,
                  name_of(d.type), counted(d.count, "element"), d.pattern()),
      html::table(rows));
}

std::string looks_part(const Finding& finding, const std::vector<Look>& looks) {
  html::Grid grid{"op of the step",
                  0,
                  static_cast<double>(looks.front().position + 1),
                  {},
                  {{"differs from the witnesses", kRed}, {"equal", kBlue}}};
  for (const Look& look : std::span(looks).last(std::min<size_t>(kMostRows, looks.size()))) {
    const std::string text = "up to " + look.address;
    grid.rows.push_back({counted(look.tries, "try", "tries"),
                         {{0, static_cast<double>(look.position + 1), look.was_wrong ? kRed : kBlue, text, text}}});
  }
  return html::section("Bisection over ops on " + finding.seat->device.name,
                       "The step ran undisturbed up to an op, and only then was its memory compared.",
                       html::draw(grid));
}

std::string drift_part(const std::vector<Drift>& drift) {
  html::Series alone{"this one fault, replayed", kRed, {}};
  html::Series stored{"the run's checkpoints", kDark, {}, true};
  for (const Drift& point : drift)
    (point.from_checkpoint ? stored : alone).points.push_back({static_cast<double>(point.step), point.distance});
  return html::section("How far the weights moved",
                       fmt::format("The norm of their difference from the fault-free weights, over the norm of those. "
                                   "After step {}, {:.3g}% of them have other bits.",
                                   drift.back().step, 100 * drift.back().changed),
                       html::draw(html::Chart{"step", "distance", true, {alone, stored}}));
}

}  // namespace

std::string report_page(const Report& report, const Timeline& timeline) {
  std::string body = verdict_part(report);
  if (!timeline.loss.empty()) body += surroundings_part(report, timeline) + course_part(report, timeline);
  if (!timeline.work.lines().empty()) body += work_part(timeline.work);
  if (!timeline.departures.empty()) body += departures_part(timeline.departures);
  if (!report.tree.empty()) body += tree_part(report);
  for (size_t i = 0; i < report.diagnoses.size(); ++i) {
    const Diagnosis& diagnosis = report.diagnoses[i];
    if (diagnosis.located_by == "recurrence" && !report.is_job) body += looks_part(report.findings[i], diagnosis.looks);
    if (diagnosis.difference) body += bits_part(report.findings[i], *diagnosis.difference);
    if (!diagnosis.drift.empty()) body += drift_part(diagnosis.drift);
  }
  return html::page(fmt::format("Lockstep: {}, {}", name_of(report.verdict), report.run), body);
}

}  // namespace lockstep
