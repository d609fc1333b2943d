#include "triage/fleet/health/page.h"

#include <algorithm>

#include "kernels/support/text.h"
#include "triage/page/html.h"

namespace lockstep::fleet {
namespace {

using html::escaped;
using html::tag;

constexpr size_t kMostTimelines = 50, kMostTableRows = 500, kMostEvents = 12, kMostPlanned = 20;

/// Worst first.
enum class Health : uint8_t { convicted, suspected, watched, overdue, fine };
const std::vector<html::Swatch> kHealths = {{"computed wrong bits", html::kRed},
                                            {"suspected", html::kOrange},
                                            {"to watch", html::kPurple},
                                            {"due for a scan", html::kGrey},
                                            {"nothing against it", html::kPaleBlue}};

Health health_of(const KnownDevice& d) {
  const Standing& s = d.standing;
  if (!s.drill && s.is_accused()) return s.quarantined || s.faults > 0 ? Health::convicted : Health::suspected;
  if (!d.trend.signs.empty() || (!s.drill && !s.suspicions.empty())) return Health::watched;
  return d.is_overdue ? Health::overdue : Health::fine;
}

std::string status_of(const KnownDevice& d) {
  const std::string& health = kHealths[static_cast<size_t>(health_of(d))].text;
  return (d.standing.quarantined && !d.standing.drill ? "quarantined" : health) +
         (d.standing.is_removed ? ", taken out" : "");
}

std::string grounds_of(const KnownDevice& d) {
  std::vector<std::string> all = d.reasons();
  for (const Sign& sign : d.trend.signs) all.push_back(sign.evidence);
  return join(all, "; ");
}

std::string hosts_part(const Overview& overview) {
  std::map<std::string, Health> hosts;
  for (const auto& [node, why] : overview.partly_scanned) hosts[node] = Health::overdue;
  for (const KnownDevice& device : overview.devices) {
    if (device.node.empty()) continue;
    Health& worst = hosts.try_emplace(device.node, Health::fine).first->second;
    worst = std::min(worst, health_of(device));
  }
  const size_t columns = hosts.size() <= 64 ? 8 : hosts.size() <= 512 ? 32 : 64;
  html::Grid grid{"", 0, static_cast<double>(columns), {}, kHealths};
  for (size_t count = 0; const auto& [node, health] : hosts) {
    if (count % columns == 0) grid.rows.push_back({node});
    const auto x = static_cast<double>(count++ % columns);
    const html::Swatch& swatch = kHealths[static_cast<size_t>(health)];
    grid.rows.back().cells.push_back({x, x + 0.92, swatch.color, node + ": " + swatch.text});
  }
  return html::section("Hosts",
                       "A cell is a host, in the color of its worst device. A row begins with the host named beside "
                       "it. Hover over a cell for its name.",
                       html::draw(grid));
}

std::string timeline_part(const KnownDevice& device, int64_t now) {
  constexpr std::array<const char*, 5> kEventNames = {"fault", "quarantined", "lifted", "scan", "suspicion"};
  constexpr std::array<std::pair<Metric, const char*>, 8> kCharts = {{{Metric::corrected_errors, "corrected a day"},
                                                                      {Metric::logged_errors, "logged a day"},
                                                                      {Metric::remapped_rows, "remapped rows"},
                                                                      {Metric::link_errors, "link errors a day"},
                                                                      {Metric::celsius, "Celsius"},
                                                                      {Metric::clock_mhz, "MHz"},
                                                                      {Metric::link_gt_per_s, "PCIe GT/s"},
                                                                      {Metric::scan_mismatches, "mismatches"}}};
  const int64_t today = now / kSecondsADay;
  std::vector<html::Marks> marks = {{"fault", html::kRed, {}}, {"suspicion", html::kOrange, {}}};
  std::vector<std::vector<std::string>> rows = {{"when", "what", "why"}};
  for (size_t left = device.events.size(); const DeviceEvent& event : device.events) {
    const int64_t day = event.unix_time / kSecondsADay - today;
    if (event.kind != DeviceEvent::Kind::lift && !event.drill)
      marks[event.kind == DeviceEvent::Kind::suspicion ? 1 : 0].at.push_back(static_cast<double>(day));
    if (left-- <= kMostEvents)
      rows.push_back(
          {tag("span", escaped(describe_time(event.unix_time)), "whole"),
           tag("span", std::string(kEventNames.at(static_cast<size_t>(event.kind))) + (event.drill ? ", a drill" : ""),
               "whole"),
           escaped(event.reason + (event.run.empty() ? "" : ", in " + event.run))});
  }
  std::string body = rows.size() > 1 ? html::table(rows) : "";
  for (const auto& [metric, words] : kCharts) {
    const std::string_view name = kMetricNames[static_cast<size_t>(metric)];
    const bool has_sign = std::ranges::count(device.trend.signs, name, &Sign::metric) > 0;
    html::Series series{"", has_sign ? html::kRed : html::kBlue, {}};
    for (const DayValue& day : daily_values(device.measurements, metric, now))
      series.points.push_back({static_cast<double>(day.day - today), day.value});
    if (series.points.empty()) continue;
    // Where a trend names some metrics, the others would only hide them.
    const auto [least, most] = std::ranges::minmax(series.points, {}, &html::Point::y);
    if (has_sign || (device.trend.signs.empty() && least.y != most.y))
      body += html::draw(html::Chart{"days from today", words, false, {series}, marks});
  }
  const Measurements& m = device.measurements;
  const int64_t scanned_at = device.standing.scanned_at;
  return html::section(
      describe(device.standing.device) + ": " + status_of(device),
      fmt::format("{}{}. {}.", m.model.empty() ? "" : fmt::format("{}, firmware {}. ", m.model, m.firmware),
                  grounds_of(device),
                  scanned_at > 0 ? "It last passed a scan on " + describe_time(scanned_at) : "It has passed no scan"),
      body);
}

}  // namespace

std::string fleet_page(const Overview& overview, const std::vector<PlannedScan>& plan) {
  std::vector<const KnownDevice*> suspects;
  std::array<int64_t, 5> counts{};
  for (const KnownDevice& device : overview.devices) {
    ++counts.at(static_cast<size_t>(health_of(device)));
    if (health_of(device) <= Health::watched) suspects.push_back(&device);
  }
  std::ranges::stable_sort(suspects, {}, [](const KnownDevice* device) { return health_of(*device); });
  const std::string headline =
      fmt::format("{}: {} convicted, {} suspected, {} to watch", counted(std::ssize(overview.devices), "device"),
                  counts[0], counts[1], counts[2]);
  std::string body = tag(
      "div",
      tag("h1", escaped(headline)) +
          tag("p",
              escaped(fmt::format("As of {}. Only differing bits convict a device. Logs, telemetry and timings make "
                                  "one suspected, and a trend makes it one to watch. {} more are due for a scan.",
                                  describe_time(overview.now), counts[3]))),
      counts[0] > 0      ? "verdict hardware"
      : suspects.empty() ? "verdict clean"
                         : "verdict");
  body += hosts_part(overview);
  std::vector<std::vector<std::string>> rows = {{"device", "status", "why"}};
  for (const KnownDevice* device : std::span(suspects).first(std::min(suspects.size(), kMostTableRows))) {
    const Device& own = device->standing.device;
    rows.push_back({tag("span", escaped((own.name.empty() ? own.hardware : own.name).substr(0, 48)), "whole"),
                    tag("span", escaped(status_of(*device)), "whole"), escaped(grounds_of(*device))});
  }
  if (!suspects.empty())
    body += html::section("Suspects",
                          fmt::format("The worst {} of {}. The first {} have a timeline below.", rows.size() - 1,
                                      suspects.size(), std::min(suspects.size(), kMostTimelines)),
                          html::table(rows));
  rows = {{"on", "run"}};
  for (const PlannedScan& scan : std::span(plan).first(std::min(plan.size(), kMostPlanned)))
    rows.push_back({escaped(scan.device->node), escaped(scan.command())});
  if (!plan.empty())
    body +=
        html::section("Scan next", fmt::format("The first {} of {} that fit the budget.", rows.size() - 1, plan.size()),
                      html::table(rows));
  for (const KnownDevice* device : std::span(suspects).first(std::min(suspects.size(), kMostTimelines)))
    body += timeline_part(*device, overview.now);
  return html::page("Lockstep: the fleet", body);
}

}  // namespace lockstep::fleet
