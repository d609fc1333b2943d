#include "triage/fleet/health/scan_plan.h"

#include <algorithm>

#include "checkpoint/run/commands.h"
#include "kernels/support/text.h"

namespace lockstep::fleet {
namespace {

constexpr double kLongScanSeconds = 3600, kShortScanSeconds = 600, kShortestScanSeconds = 60;
/// A scan that is older than this says no more than none.
constexpr double kForgottenDays = 30;

}  // namespace

std::string PlannedScan::command() const {
  const Device& own = device->standing.device;
  return fmt::format("{} scan --device {} --duration {}s", program_word(),
                     own.has_uuid()                               ? shell_word(own.hardware)
                     : own.name.find("/gpu") != std::string::npos ? "cuda"
                                                                  : "cpu",
                     std::floor(seconds));
}

std::vector<PlannedScan> plan_scans(const Overview& overview, double budget_seconds) {
  // The worth of a scan is how likely the device is to be bad, times how long nobody has looked.
  std::vector<std::pair<double, PlannedScan>> ranked;
  for (const KnownDevice& device : overview.devices) {
    const Standing& s = device.standing;
    if (!device.computes() || s.quarantined || device.node.empty()) continue;
    const double seconds = static_cast<double>(overview.now) - static_cast<double>(s.scanned_at);
    const double days = std::clamp(seconds / kSecondsADay, 0.0, kForgottenDays);
    const bool is_accused = s.is_accused() && !s.drill, has_trend = !device.trend.signs.empty();
    const double weight = 1 + (is_accused ? 1000 : 0) + 1000 * std::pow(std::min(device.trend.strength, 1.5), 6);
    const std::string why = has_trend          ? device.trend.signs.front().evidence
                            : is_accused       ? device.reasons().front()
                            : s.scanned_at > 0 ? "last scanned " + describe_duration(std::max(seconds, 0.0)) + " ago"
                                               : "never scanned";
    if (has_trend || is_accused || days >= 1)
      ranked.push_back(
          {weight * (days + 1), {&device, has_trend || is_accused ? kLongScanSeconds : kShortScanSeconds, why}});
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const auto& entry) { return std::pair(entry.second.seconds, entry.first); });
  // With little time, every suspect gets a share before any gets a whole hour.
  const auto suspects =
      std::ranges::count(ranked, kLongScanSeconds, [](const auto& entry) { return entry.second.seconds; });
  const double share =
      std::max(kShortScanSeconds, budget_seconds / static_cast<double>(std::max<int64_t>(suspects, 1)));
  std::vector<PlannedScan> plan;
  for (auto& [worth, scan] : ranked) {
    scan.seconds = std::floor(std::min({scan.seconds, share, budget_seconds}));
    if (scan.seconds < kShortestScanSeconds) break;
    budget_seconds -= scan.seconds;
    plan.push_back(scan);
  }
  return plan;
}

}  // namespace lockstep::fleet
