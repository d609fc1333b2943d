#include "checkpoint/run/device_history.h"

#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>

namespace lockstep {
namespace {

constexpr std::array<std::string_view, 5> kKinds = {"fault", "quarantine", "lift", "scan", "suspicion"};

std::string contents(const File& file) {
  std::string text(file.size(), '\0');
  file.read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

/// Nothing for a kind of event that a later version has added.
std::optional<DeviceEvent> parse_event(std::string_view line, const std::string& place) {
  const Value value = parse_json(line, place);
  try {
    const auto* kind = std::ranges::find(kKinds, value["event"].text());
    if (kind == kKinds.end()) return std::nullopt;
    const Device device{text_or_empty(value["device"]), text_or_empty(value["hardware"]),
                        text_or_empty(value["pci_address"])};
    if (device.name.empty() && device.hardware.empty()) refuse("it names no device");
    return DeviceEvent{
        .kind = static_cast<DeviceEvent::Kind>(kind - kKinds.begin()),
        .device = device,
        .reason = text_or_empty(value["reason"]),
        .run = value["run"].kind() == Value::Kind::text ? value["run"].text() : "",
        .step = value["step"].kind() == Value::Kind::integer ? std::optional(value["step"].integer()) : std::nullopt,
        .drill = !value["drill"].is_null() && value["drill"].boolean(),
        .unix_time = value["unix_time"].is_null() ? 0 : value["unix_time"].integer(),
        .source = text_or_empty(value["source"])};
  } catch (const Error& error) {
    refuse("{}: is not a device event: {}", place, error.what());
  }
}

void apply(const DeviceEvent& event, std::vector<Standing>& standings) {
  using Kind = DeviceEvent::Kind;
  const auto is_its = [&](const Standing& standing) { return same_device(standing.device, event.device); };
  if (event.kind == Kind::lift) {
    for (Standing& standing : standings) {
      if (is_its(standing)) standing = {.device = standing.device, .scanned_at = standing.scanned_at};
    }
    return;
  }
  auto standing = std::ranges::find_if(standings, is_its);
  if (standing == standings.end()) standing = standings.insert(standing, {event.device});
  // A log knows a GPU by its address, which is no name to launch it by.
  if (!event.device.hardware.empty() && is_device_word(event.device.name)) standing->device = event.device;
  if (event.kind == Kind::scan) {
    standing->scanned_at = event.unix_time;
    return;
  }
  if (event.kind == Kind::suspicion && event.reason.empty()) return void(standing->suspicions.erase(event.source));
  standing->drill &= event.drill;
  if (event.kind == Kind::suspicion) return void(standing->suspicions[event.source] = event.reason);
  standing->faults += event.kind == Kind::fault ? 1 : 0;
  if (standing->quarantined && event.kind == Kind::fault) return;
  standing->quarantined = event.kind == Kind::quarantine;
  standing->reason = event.reason;
  standing->unix_time = event.unix_time;
}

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
                     {"drill", s.drill}});
}

Standing standing_of(const Device& device, const std::vector<Standing>& standings) {
  Standing all{device};
  for (const Standing& standing : standings) {
    if (!shares_hardware(device, standing.device)) continue;
    if (!all.quarantined) all.reason = standing.reason;
    all.unix_time = std::max(all.unix_time, standing.unix_time);
    all.faults += standing.faults;
    all.quarantined |= standing.quarantined;
    all.drill &= standing.drill;
    all.suspicions.insert(standing.suspicions.begin(), standing.suspicions.end());
    all.scanned_at = std::max(all.scanned_at, standing.scanned_at);
  }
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

std::vector<Standing> Fleet::history() const {
  std::vector<Standing> standings;
  for (const DeviceEvent& event : events()) apply(event, standings);
  return standings;
}

void Fleet::append_once(const DeviceEvent& fault, bool may_quarantine) const {
  const auto is_it = [&](const DeviceEvent& event) {
    std::error_code gone;
    return event.kind == fault.kind && same_device(event.device, fault.device) && event.step == fault.step &&
           (event.run == fault.run || std::filesystem::equivalent(event.run, fault.run, gone));
  };
  if (std::ranges::any_of(events(), is_it)) return;
  append(fault);
  const Standing standing = standing_of(fault.device, standings());
  if (!may_quarantine || standing.quarantined || standing.faults < kFaultsToQuarantine) return;
  DeviceEvent quarantine = fault;
  quarantine.kind = DeviceEvent::Kind::quarantine;
  append(quarantine);
}

std::vector<DeviceEvent> Fleet::events() const {
  std::vector<DeviceEvent> events;
  if (!std::filesystem::exists(file())) return events;
  const File opened = File::open(file());
  flock(opened.descriptor(), LOCK_SH);
  const std::string text = contents(opened);
  for (size_t start = 0, end = 0, number = 1; (end = text.find('\n', start)) != std::string::npos; ++number) {
    const std::string_view line = std::string_view(text).substr(start, end - start);
    start = end + 1;
    if (line.empty()) continue;
    if (const auto event = parse_event(line, fmt::format("{}:{}", file().string(), number))) events.push_back(*event);
  }
  return events;
}

void Fleet::prepare() const {
  make_folder(folder_);
  File::edit(file());
}

void Fleet::append(const std::vector<DeviceEvent>& events) const {
  if (events.empty()) return;
  std::string lines;
  for (const DeviceEvent& event : events) {
    lines += to_json(Value::map({{"event", kKinds.at(static_cast<size_t>(event.kind))},
                                 {"device", null_if_empty(event.device.name)},
                                 {"hardware", null_if_empty(event.device.hardware)},
                                 {"pci_address", null_if_empty(event.device.pci_address)},
                                 {"reason", event.reason},
                                 {"run", null_if_empty(event.run)},
                                 {"step", event.step},
                                 {"drill", event.drill},
                                 {"source", null_if_empty(event.source)},
                                 {"unix_time", std::time(nullptr)}})) +
             "\n";
  }
  make_folder(folder_);
  append_lines(file(), lines);
}

}  // namespace lockstep
