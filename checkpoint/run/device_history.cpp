#include "checkpoint/run/device_history.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>

#include "kernels/devices/hosts.h"
#include "kernels/support/console.h"

namespace lockstep {
namespace {

constexpr std::array<std::string_view, 6> kKinds = {"fault", "quarantine", "lift", "scan", "suspicion", "seen"};

/// Nothing for a kind of event that a later version has added.
std::optional<DeviceEvent> parse_event(std::string_view line) {
  DeviceEvent event;
  std::optional<std::string> kind, problem;
  parse_members(line, [&](std::string_view key, const Value& value) {
    if (value.is_null()) return;
    try {
      if (key == "event") kind = value.text();
      if (key == "device") event.device.name = value.text();
      if (key == "hardware") event.device.hardware = value.text();
      if (key == "pci_address") event.device.pci_address = value.text();
      if (key == "reason") event.reason = value.text();
      if (key == "run" && value.kind() == Value::Kind::text) event.run = value.text();
      if (key == "step" && value.kind() == Value::Kind::integer) event.step = value.integer();
      if (key == "drill") event.drill = value.boolean();
      if (key == "unix_time") event.unix_time = value.integer();
      if (key == "source") event.source = value.text();
      if (key == "gpus") event.gpus = value.integer();
      if (key == "logged_at") event.logged_at = value.integer();
      if (key == "node") event.node = value.text();
    } catch (const Error& error) {
      problem = fmt::format("'{}': {}", key, error.what());
    }
  });
  if (!kind) refuse("it has no 'event'");
  const auto* known = std::ranges::find(kKinds, *kind);
  if (known == kKinds.end()) return std::nullopt;
  if (problem) refuse("{}", *problem);
  if (event.device.name.empty() && event.device.hardware.empty()) refuse("it names no device");
  event.kind = static_cast<DeviceEvent::Kind>(known - kKinds.begin());
  return event;
}

/// Applies events in their order, in a time that does not grow with the fleet.
class StandingTable {
 public:
  void apply(const DeviceEvent& event) {
    using Kind = DeviceEvent::Kind;
    const std::set<size_t> own = matches(event.device);
    if (event.kind == Kind::lift) {
      for (const size_t index : own) clear(all_[index]);
      return;
    }
    const size_t index = own.empty() ? all_.size() : *own.begin();
    if (own.empty()) all_.push_back({event.device});
    placed_.resize(all_.size());
    Standing& s = all_[index];
    const Period period = period_of(event);
    const bool is_news =
        !event.logged_at || own.empty() || s.device.name.empty() || period.first >= placed_[index].last;
    // A log knows a GPU by its address, which is no name to launch it by.
    const bool has_better_name = is_device_word(event.device.name) || s.device.name.empty() ||
                                 (event.kind == Kind::seen && !same_host(s.device.host(), event.device.host()));
    const bool is_renamed = !event.device.hardware.empty() && has_better_name && is_news && s.device != event.device;
    if (is_renamed) s.device = event.device;
    for (const std::string* key : {&s.device.name, &s.device.hardware}) {
      if ((own.empty() || is_renamed) && !key->empty()) by_key_[key_of(*key)].insert(index);
    }
    if (is_news && (event.kind == Kind::seen || event.kind == Kind::scan || event.logged_at))
      seat(index, event.device, period);
    change(s, event);
  }

  std::vector<Standing> take() { return std::move(all_); }

 private:
  /// Somewhere within it, a device was where an event says.
  struct Period {
    int64_t first = 0, last = 0;
  };

  static Period period_of(const DeviceEvent& event) {
    constexpr int64_t kFarthestZone = int64_t{14} * 3600;
    if (!event.logged_at) return {event.unix_time, event.unix_time};
    // A log's clock may be set wrongly, so one from the future counts as undated.
    if (*event.logged_at <= 0 || *event.logged_at - kFarthestZone > event.unix_time) return {0, event.unix_time};
    return {*event.logged_at - kFarthestZone, std::min(*event.logged_at + kFarthestZone, event.unix_time)};
  }

  static std::string key_of(std::string_view name) {
    const size_t end = std::min(name.find('/'), name.size());
    return short_host(name.substr(0, end)).append(name.substr(end));
  }

  static void clear(Standing& s) {
    s = {.device = s.device,
         .scanned_at = s.scanned_at,
         .trusted_at = s.scanned_at,
         .is_removed = s.is_removed,
         .gpus = s.gpus};
  }

  static void change(Standing& s, const DeviceEvent& event) {
    using Kind = DeviceEvent::Kind;
    if (event.kind == Kind::seen) return void(s.gpus = event.gpus);
    if (event.kind == Kind::scan) {
      s.scanned_at = event.unix_time;
      if (!s.is_accused()) s.trusted_at = event.unix_time;
      return;
    }
    if (event.kind == Kind::suspicion && event.reason.empty()) return void(s.suspicions.erase(event.source));
    s.drill &= event.drill || event.source == "warnings";
    if (event.kind == Kind::suspicion) return void(s.suspicions[event.source] = event.reason);
    s.faults += event.kind == Kind::fault ? 1 : 0;
    if (s.quarantined && event.kind == Kind::fault) return;
    s.quarantined = event.kind == Kind::quarantine;
    s.reason = event.reason;
    s.unix_time = event.unix_time;
  }

  std::set<size_t> matches(const Device& device) const {
    std::set<size_t> own;
    for (const std::string* key : {&device.name, &device.hardware}) {
      const auto found = key->empty() ? by_key_.end() : by_key_.find(key_of(*key));
      if (found == by_key_.end()) continue;
      for (const size_t index : found->second) {
        if (same_device(all_[index].device, device)) own.insert(index);
      }
    }
    return own;
  }

  /// Of two GPUs in a slot, one is only taken for removed if the other was surely there later.
  void seat(size_t index, const Device& device, Period period) {
    const auto is_there = [&](size_t which) {
      return same_host(all_[which].device.host(), device.host()) &&
             all_[which].device.pci_address == device.pci_address;
    };
    if (!device.has_uuid() || device.pci_address.empty() || device.name.empty() || !is_there(index)) return;
    placed_[index] = period;
    all_[index].is_removed = false;
    std::set<size_t>& occupants = slots_[key_of(device.host() + "/" + device.pci_address)];
    occupants.insert(index);
    for (const size_t other : occupants) {
      if (other == index || !is_there(other)) continue;
      all_[other].is_removed |= period.first >= placed_[other].last;
      all_[index].is_removed |= period.last < placed_[other].first;
    }
  }

  std::vector<Standing> all_;
  /// By name and by hardware. An entry may be out of date, so `same_device` decides.
  std::unordered_map<std::string, std::set<size_t>> by_key_;
  std::vector<Period> placed_;
  std::unordered_map<std::string, std::set<size_t>> slots_;
};

}  // namespace

Value to_value(const Standing& s) {
  return Value::map({{"device", null_if_empty(s.device.name)},
                     {"hardware", null_if_empty(s.device.hardware)},
                     {"pci_address", null_if_empty(s.device.pci_address)},
                     {"status", s.quarantined      ? "quarantined"
                                : s.faults > 0     ? "watched"
                                : s.is_suspected() ? "suspected"
                                                   : "noted"},
                     {"faults", s.faults},
                     {"reason", s.reason},
                     {"unix_time", s.unix_time},
                     {"removed", s.is_removed},
                     {"drill", s.drill}});
}

Standing standing_of(const Device& device, const std::vector<Standing>& standings) {
  Standing all{device};
  int64_t least_trusted = INT64_MAX;
  for (const Standing& standing : standings) {
    if (!shares_hardware(device, standing.device)) continue;
    if (!all.quarantined) all.reason = standing.reason;
    all.unix_time = std::max(all.unix_time, standing.unix_time);
    all.faults += standing.faults;
    all.quarantined |= standing.quarantined;
    all.drill &= standing.drill;
    all.suspicions.insert(standing.suspicions.begin(), standing.suspicions.end());
    all.scanned_at = std::max(all.scanned_at, standing.scanned_at);
    all.trusted_at = std::max(all.trusted_at, standing.trusted_at);
    if (standing.is_accused()) least_trusted = std::min(least_trusted, standing.trusted_at);
  }
  all.trusted_at = std::min(all.trusted_at, least_trusted);
  return all;
}

std::optional<Path> Fleet::shared_folder() {
  const char* folder = std::getenv("LOCKSTEP_FLEET");
  return folder != nullptr && *folder != '\0' ? std::optional<Path>(folder) : std::nullopt;
}

std::vector<Standing> Fleet::standings() const {
  std::vector<Standing> all = history();
  std::erase_if(all, [](const Standing& standing) { return standing.faults == 0 && !standing.quarantined; });
  return all;
}

FleetState Fleet::read() const {
  FleetState state{.standings = {}, .names = NodeNames(folder_ / "nodes"), .events = {}};
  if (!std::filesystem::exists(file())) return state;
  StandingTable table;
  read_lines(file(), [&](std::string_view line, int64_t number) {
    std::optional<DeviceEvent> event;
    try {
      if (!line.empty()) event = parse_event(line);
    } catch (const Error& error) {
      refuse("{}:{}: is not a device event: {}", file().string(), number, error.what());
    }
    if (!event) return;
    state.names.learn(event->device.host(), event->node);
    event->device = state.names.as_launched(std::move(event->device));
    table.apply(*event);
    if (event->kind != DeviceEvent::Kind::scan && event->kind != DeviceEvent::Kind::seen)
      state.events.push_back(*event);
  });
  state.standings = table.take();
  // A name may have been learnt after the events that used another.
  for (Standing& standing : state.standings) standing.device = state.names.as_launched(standing.device);
  return state;
}

void Fleet::append_once(const DeviceEvent& fault, bool may_quarantine) const {
  const auto is_it = [&](const DeviceEvent& event) {
    std::error_code gone;
    return event.kind == fault.kind && same_device(event.device, fault.device) && event.step == fault.step &&
           (event.run == fault.run || std::filesystem::equivalent(event.run, fault.run, gone));
  };
  if (std::ranges::any_of(read().events, is_it)) return;
  append(fault);
  const Standing standing = standing_of(fault.device, standings());
  if (!may_quarantine || standing.quarantined || standing.faults < kFaultsToQuarantine) return;
  DeviceEvent quarantine = fault;
  quarantine.kind = DeviceEvent::Kind::quarantine;
  append(quarantine);
}

void Fleet::prepare() const {
  make_folder(folder_);
  File::edit(file());
}

void Fleet::append(const std::vector<DeviceEvent>& events) const {
  if (events.empty()) return;
  std::string lines;
  const char* node = std::getenv("SLURMD_NODENAME");
  for (const DeviceEvent& event : events) {
    Value line = Value::map({{"event", kKinds.at(static_cast<size_t>(event.kind))},
                             {"device", null_if_empty(event.device.name)},
                             {"hardware", null_if_empty(event.device.hardware)},
                             {"pci_address", null_if_empty(event.device.pci_address)},
                             {"reason", event.reason},
                             {"run", null_if_empty(event.run)},
                             {"step", event.step},
                             {"drill", event.drill},
                             {"source", null_if_empty(event.source)},
                             {"unix_time", std::time(nullptr)}});
    if (event.logged_at) line.set("logged_at", *event.logged_at);
    if (event.gpus > 0) line.set("gpus", event.gpus);
    if (node != nullptr && is_host_name(node) && event.device.host() == host_name()) line.set("node", node);
    lines += to_json(line) + "\n";
  }
  make_folder(folder_);
  append_lines(file(), lines);
}

void Fleet::note_launch(const Path& run, const std::vector<Seat>& seats) const {
  std::set<std::string> hosts;
  for (const Seat& seat : seats) hosts.insert(short_host(seat.device.host()));
  const Value line = Value::map({{"run", std::filesystem::absolute(run).lexically_normal().string()},
                                 {"hosts", join({hosts.begin(), hosts.end()}, ",")},
                                 {"unix_time", std::time(nullptr)}});
  try {
    make_folder(folder_);
    append_lines(folder_ / "launches.jsonl", to_json(line) + "\n");
  } catch (const Error& error) {
    Console(true).say("warning: {}; lockstep fleet --touched will not know of this run", error.what());
  }
}

std::set<Path> Fleet::runs_on(const std::string& host) const {
  const Path path = folder_ / "launches.jsonl";
  std::set<Path> runs;
  if (!std::filesystem::exists(path)) return runs;
  read_lines(path, [&](std::string_view line, int64_t number) {
    const std::string place = fmt::format("{}:{}", path.string(), number);
    const Value launch = line.empty() ? Value() : parse_json(line, place);
    if (launch.is_null()) return;
    if (launch["run"].kind() != Value::Kind::text || launch["hosts"].kind() != Value::Kind::text)
      refuse("{}: is not a launch, with its 'run' and 'hosts'", place);
    if (host.empty() || ("," + launch["hosts"].text() + ",").find("," + short_host(host) + ",") != std::string::npos)
      runs.insert(launch["run"].text());
  });
  return runs;
}

}  // namespace lockstep
