#include <algorithm>

#include "checkpoint/run/device_history.h"
#include "checkpoint/run/folder.h"
#include "kernels/devices/hosts.h"
#include "tools/lockstep/job.h"

namespace lockstep {
namespace {

std::string label_of(const Device& device) { return device.name.empty() ? device.hardware : device.name; }

std::string to_text(const std::vector<Standing>& standings, const Fleet& fleet) {
  if (standings.empty()) return fmt::format("no device is quarantined or watched in {}\n", fleet.file().string());
  std::string text;
  for (const Standing& s : standings) {
    text += fmt::format("{:<13}{}{}: {}\n", s.quarantined ? "QUARANTINED" : "watched", describe(s.device),
                        s.drill ? ", by a drill" : "", s.reason);
  }
  return text;
}

class Quarantine : public Command {
 public:
  Help help() const override {
    return {"quarantine", "List, add or lift the devices that launches leave idle",
            "LOCKSTEP_FLEET=/shared/fleet lockstep quarantine lift node7/gpu3"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("ACTION", action_, "list, add or lift");
    arguments.optional("DEVICE", word_, "DEVICE",
                       "Such as node7/gpu3, a GPU's UUID, node7/cores:4-7 or node[1-4]/gpu0");
    arguments.optional("--run", run_, "RUN",
                       "A run whose devices are meant; without LOCKSTEP_FLEET, the list is in it");
    arguments.optional("--reason", reason_, "TEXT", "Kept with the entry");
  }

  Exit run(Job& job) override {
    return job.once([&] {
      check_arguments();
      const Fleet fleet(folder());
      Value lifted = Value::list();
      std::string text;
      for (const DeviceEvent& event : action_ == "list" ? std::vector<DeviceEvent>() : change(fleet)) {
        if (event.kind != DeviceEvent::Kind::lift) continue;
        lifted.push(label_of(event.device));
        text += fmt::format("{:<13}{}\n", "LIFTED", describe(event.device));
      }
      const std::vector<Standing> standings = fleet.standings();
      Value quarantined = Value::list();
      for (const Standing& s : standings) {
        if (s.quarantined) quarantined.push(label_of(s.device));
      }
      job.print(Value::map({{"quarantined", quarantined},
                            {"devices", Value::list_of(standings, [](const Standing& s) { return to_value(s); })},
                            {"lifted", lifted},
                            {"file", fleet.file().string()}}),
                text + to_text(standings, fleet));
      return Exit::done;
    });
  }

 private:
  void check_arguments() const {
    if (action_ != "list" && action_ != "add" && action_ != "lift")
      refuse("quarantine {}: expected list, add or lift{}", action_, suggestion(action_, {"list", "add", "lift"}));
    if (action_ == "list" && word_) refuse("quarantine list takes no device; for a run's own list, give --run RUN");
    if (action_ != "list" && (words().empty() || (action_ == "add" && !std::ranges::all_of(words(), is_device_word))))
      refuse("quarantine {} {}: expected a device, such as node7/gpu3, a GPU's UUID or node7/cores:4-7", action_,
             word_.value_or(""));
  }

  Path folder() const {
    if (run_) RunFolder::existing(*run_);
    const std::optional<Path> shared = Fleet::shared_folder();
    if (!shared && !run_) refuse("quarantine: set LOCKSTEP_FLEET to the folder that jobs share, or give --run RUN");
    return shared ? *shared : Path(*run_);
  }

  /// A list of cores has commas of its own.
  std::vector<std::string> words() const {
    return word_ && word_->find("cores:") != std::string::npos ? std::vector{*word_}
                                                               : expand_host_list(word_.value_or(""));
  }

  std::vector<DeviceEvent> change(const Fleet& fleet) const {
    const FleetState state = fleet.read();
    std::vector<DeviceEvent> events;
    for (const std::string& word : words()) {
      const bool adds = action_ == "add";
      for (const Device& own : adds ? std::vector{device(word, state)} : to_lift(word, state)) {
        events.push_back({.kind = adds ? DeviceEvent::Kind::quarantine : DeviceEvent::Kind::lift,
                          .device = own,
                          .reason = reason_.value_or(adds ? "added by hand" : "")});
      }
    }
    if (events.empty()) refuse("{}: has nothing against {}", fleet.file().string(), *word_);
    fleet.append(events);
    return events;
  }

  /// A seat stands for the hardware that it had in the run's last launch, or else at its last fault.
  Device device(const std::string& word, const FleetState& state) const {
    Device named = state.names.as_launched(Device::named_by(word, host_name()));
    if (named.name.empty()) return named;
    if (run_) {
      const Ledger ledger(RunFolder(*run_).ledger());
      for (const Seat& seat : ledger.launches().back().seats) {
        if (same_device(seat.device, named)) return seat.device;
      }
    }
    std::vector<Device> known;
    for (const Standing& standing : state.standings) {
      if (same_device(standing.device, named) && !standing.is_removed) known.push_back(standing.device);
    }
    if (std::ranges::count_if(known, &Device::has_uuid) > 1) refuse_as_ambiguous(word, known);
    return known.empty() ? named : known.back();
  }

  /// A host stands for all that is only suspected on it. A conviction is lifted by the device's own name.
  std::vector<Device> to_lift(const std::string& word, const FleetState& state) const {
    const std::string own =
        word.find('/') != std::string::npos || !is_device_word(word) ? state.names.as_launched({word}).name : word;
    std::vector<Device> named, on_host;
    for (const Standing& s : state.standings) {
      if (s.faults == 0 && !s.quarantined && s.suspicions.empty()) continue;
      if (s.faults == 0 && !s.quarantined && same_host(own, s.device.host())) {
        on_host.push_back(s.device);
      } else if (names_device(own, s.device) ||
                 Device::named_by(own, s.device.host()) == Device{"", s.device.hardware}) {
        named.push_back(s.device);
      }
    }
    if (named.size() > 1) refuse_as_ambiguous(word, named);
    return named.empty() ? on_host : named;
  }

  [[noreturn]] void refuse_as_ambiguous(const std::string& word, const std::vector<Device>& devices) const {
    std::vector<std::string> labels(devices.size());
    std::ranges::transform(devices, labels.begin(), [](const Device& device) { return describe(device); });
    refuse("quarantine {} {}: could mean {}; name one by its host or hardware", action_, word, join(labels, " or "));
  }

  std::string action_;
  std::optional<std::string> word_;
  std::optional<std::string> run_;
  std::optional<std::string> reason_;
};

}  // namespace

std::unique_ptr<Command> quarantine_subcommand() { return std::make_unique<Quarantine>(); }

}  // namespace lockstep
