// wear_drill DEVICES SIGNS SEED [FLEET]: looks for trends once a week of a simulated year, and prints as JSON how many
// devices were flagged in time or wrongly. With FLEET it writes that year's history there instead.
#include <algorithm>
#include <ctime>

#include "checkpoint/run/device_history.h"
#include "tests/wear/model.h"
#include "triage/fleet/health/trends.h"

namespace lockstep::wear {
namespace {

void write_history(const Year& year, const Path& folder, int64_t start) {
  append_measurements(folder, year.devices);
  std::multimap<int64_t, std::string> lines;
  const auto add = [&](const char* event, const Device& device, int64_t time, const char* reason) {
    lines.emplace(time, to_json(Value::map({{"event", event},
                                            {"device", device.name},
                                            {"hardware", device.hardware},
                                            {"pci_address", Value()},
                                            {"reason", reason},
                                            {"run", Value()},
                                            {"step", Value()},
                                            {"drill", false},
                                            {"source", Value()},
                                            {"unix_time", time}})));
  };
  for (size_t i = 0; i < year.devices.size(); ++i) {
    const Measurements& own = year.devices[i];
    for (const Observation& reading : own.readings) {
      if (reading[Metric::scan_hours] > 0) add("scan", own.device, reading.unix_time, "");
    }
    // The last month's are still to be found.
    if (year.corrupts_on[i] > 0 && year.corrupts_on[i] < kDays - 30)
      add("quarantine", own.device, start + year.corrupts_on[i] * fleet::kSecondsADay, "a simulated fault");
  }
  std::string text;
  for (const auto& [time, line] : lines) text += line + "\n";
  write_atomically(Fleet(folder).file(), text);
}

Value look_weekly(const Year& year, int64_t start) {
  std::vector<int64_t> flagged_on(year.devices.size()), warnings;
  for (int64_t day = 7; day <= kDays; day += 7) {
    const fleet::Trends trends = fleet::find_trends(year.devices, {}, start + day * fleet::kSecondsADay);
    for (size_t i = 0; i < flagged_on.size(); ++i) {
      if (flagged_on[i] == 0 && !trends.devices[i].signs.empty()) flagged_on[i] = day;
    }
  }
  int64_t wearing = 0, wrongly = 0;
  for (size_t i = 0; i < flagged_on.size(); ++i) {
    const int64_t end = year.corrupts_on[i];
    wearing += end > 0 ? 1 : 0;
    wrongly += end == 0 && flagged_on[i] > 0 ? 1 : 0;
    if (flagged_on[i] > 0 && flagged_on[i] < end) warnings.push_back(end - flagged_on[i]);
  }
  std::ranges::sort(warnings);
  return Value::map({{"wearing", wearing},
                     {"flagged_in_time", warnings.size()},
                     {"sound", std::ssize(flagged_on) - wearing},
                     {"flagged_wrongly", wrongly},
                     {"median_days_of_warning", warnings.empty() ? 0 : warnings[warnings.size() / 2]}});
}

}  // namespace
}  // namespace lockstep::wear

int main(int argc, char** argv) try {
  using namespace lockstep;
  if (argc < 4) refuse("use: wear_drill DEVICES SIGNS SEED [FLEET]");
  const int64_t start = (std::time(nullptr) / fleet::kSecondsADay - wear::kDays) * fleet::kSecondsADay;
  const wear::Year year = wear::simulate_year(std::stoll(argv[1]), std::stod(argv[2]), std::stoull(argv[3]), start);
  if (argc > 4) wear::write_history(year, argv[4], start);
  if (argc == 4) std::puts(to_json(wear::look_weekly(year, start)).c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 2;
}
