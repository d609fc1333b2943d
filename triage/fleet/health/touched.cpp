#include "triage/fleet/health/touched.h"

#include <sys/stat.h>

#include <algorithm>

#include "checkpoint/run/folder.h"
#include "kernels/devices/hosts.h"
#include "triage/report/report.h"

namespace lockstep::fleet {
namespace {

/// The clocks of hosts differ.
constexpr int64_t kClockSlackSeconds = 1;

/// A rank that was not bound may have run on any core of its host.
bool may_be(const Device& seated, const Device& device) {
  const bool is_unbound_cpu = seated.hardware.empty() && seated.name.find("/cpu") != std::string::npos;
  return shares_hardware(seated, device) ||
         (is_unbound_cpu && !device.cores().empty() && same_host(seated.host(), device.host()));
}

TouchedRun look_at(const Path& run, const Touched& touched) {
  TouchedRun own{run};
  try {
    const RunFolder folder = RunFolder::existing(run);
    const Ledger ledger(folder.ledger(), Ledger::Reading::indexed);
    own.problem = ledger.damage().value_or("");
    struct stat status {};
    const int64_t written_at = stat(folder.ledger().c_str(), &status) == 0 ? status.st_mtime : INT64_MAX;
    const std::vector<LaunchRecord>& launches = ledger.launches();
    for (size_t i = 0; i < launches.size(); ++i) {
      const std::vector<Seat>& seats = launches[i].seats;
      const auto is_it = [&](const Seat& seat) { return may_be(seat.device, touched.device); };
      const int64_t ended_by =
          i + 1 < launches.size() ? launches[i + 1].unix_time : std::max(written_at, launches[i].unix_time);
      if (std::ranges::none_of(seats, is_it) || ended_by < touched.passed_at - kClockSlackSeconds) continue;
      for (size_t seat = 0; const std::vector<StepRange>& steps : ledger.steps_of_seats(i)) {
        if (is_it(seats[seat++])) own.steps.insert(own.steps.end(), steps.begin(), steps.end());
      }
    }
    own.steps = merged(own.steps);
    own.unverified = without(own.steps, without(own.steps, ledger.unverified()));
  } catch (const Error& error) {
    own.problem = error.what();
  }
  return own;
}

}  // namespace

std::string TouchedRun::command() const {
  if (unverified.empty()) return "";
  return fmt::format("{} --steps {}:{}", command_on("triage", run), unverified.front().first, unverified.back().last);
}

Touched touched_by(const Device& device, const Fleet& fleet, const FleetState& state, const std::vector<Path>& more) {
  Touched touched{device, standing_of(device, state.standings).trusted_at};
  // A GPU may have been in another host before.
  std::set<Path> runs = fleet.runs_on(device.has_uuid() ? "" : device.host());
  for (const Path& run : more) runs.insert(std::filesystem::absolute(run));
  for (const DeviceEvent& event : state.events) {
    if (!event.run.empty() && shares_hardware(event.device, device)) runs.insert(event.run);
  }
  const std::set<Path> on_its_host = device.has_uuid() ? fleet.runs_on(device.host()) : runs;
  std::set<Path> seen;
  for (const Path& run : runs) {
    std::error_code gone;
    if (!seen.insert(std::filesystem::weakly_canonical(run, gone)).second && !gone) continue;
    const TouchedRun own = look_at(run, touched);
    if (!own.steps.empty() || (!own.problem.empty() && on_its_host.contains(run))) touched.runs.push_back(own);
  }
  return touched;
}

Value to_value(const Touched& touched) {
  const auto run = [](const TouchedRun& own) {
    return Value::map({{"run", own.run.string()},
                       {"steps", lockstep::to_value(own.steps)},
                       {"unverified", lockstep::to_value(own.unverified)},
                       {"command", null_if_empty(own.command())},
                       {"problem", null_if_empty(own.problem)}});
  };
  return Value::map({{"device", null_if_empty(touched.device.name)},
                     {"hardware", null_if_empty(touched.device.hardware)},
                     {"passed_at", touched.passed_at > 0 ? Value(touched.passed_at) : Value()},
                     {"runs", Value::list_of(touched.runs, run)}});
}

std::string describe(const Touched& touched) {
  if (touched.runs.empty() && touched.passed_at == 0) {
    return report_line("touched",
                       fmt::format("no run and no passed scan of {} is known, which does not clear it; check "
                                   "the name. fleet --touched takes other runs with --run",
                                   lockstep::describe(touched.device)));
  }
  const std::string since = touched.passed_at > 0 ? "since it passed a scan on " + describe_time(touched.passed_at)
                                                  : "and no scan vouches for any of them";
  std::string text =
      report_line("touched", fmt::format("{} has computed in {} known, {}", lockstep::describe(touched.device),
                                         counted(std::ssize(touched.runs), "run that is", "runs that are"), since));
  for (const TouchedRun& own : touched.runs) {
    if (!own.problem.empty()) text += report_line("", "not known: " + own.problem);
    if (own.steps.empty()) continue;
    text += report_line("", own.unverified.empty()
                                ? fmt::format("{}, {}: all verified", own.run.string(), lockstep::describe(own.steps))
                                : fmt::format("{}  # on other devices; unverified: {}", own.command(),
                                              lockstep::describe(own.unverified)));
  }
  return text;
}

}  // namespace lockstep::fleet
