#include <algorithm>

#include "checkpoint/run/device_history.h"
#include "checkpoint/run/folder.h"
#include "tools/lockstep/job.h"

namespace lockstep {
namespace {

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
    arguments.optional("DEVICE", word_, "DEVICE", "Such as node7/gpu3, a GPU's UUID, or node7/cores:4-7");
    arguments.optional("--run", run_, "RUN",
                       "A run whose devices are meant; without LOCKSTEP_FLEET, the list is in it");
    arguments.optional("--reason", reason_, "TEXT", "Kept with the entry");
  }

  Exit run(Job& job) override {
    return job.once([&] {
      check_arguments();
      const Fleet fleet(folder());
      if (action_ == "add")
        fleet.append(DeviceEvent{.kind = DeviceEvent::Kind::quarantine,
                                 .device = device(fleet),
                                 .reason = reason_.value_or("added by hand")});
      if (action_ == "lift") lift(fleet);
      const std::vector<Standing> standings = fleet.standings();
      Value quarantined = Value::list();
      for (const Standing& s : standings) {
        if (s.quarantined) quarantined.push(s.device.name.empty() ? s.device.hardware : s.device.name);
      }
      job.print(Value::map({{"quarantined", quarantined},
                            {"devices", Value::list_of(standings, [](const Standing& s) { return to_value(s); })},
                            {"file", fleet.file().string()}}),
                to_text(standings, fleet));
      return Exit::done;
    });
  }

 private:
  void check_arguments() const {
    if (action_ != "list" && action_ != "add" && action_ != "lift")
      refuse("quarantine {}: expected list, add or lift{}", action_, suggestion(action_, {"list", "add", "lift"}));
    if (action_ == "list" && word_) refuse("quarantine list takes no device; for a run's own list, give --run RUN");
    if (action_ == "add" ? !is_device_word(word_.value_or("")) : action_ == "lift" && !word_)
      refuse("quarantine {} {}: expected a device, such as node7/gpu3, a GPU's UUID or node7/cores:4-7", action_,
             word_.value_or(""));
  }

  Path folder() const {
    if (run_) RunFolder::existing(*run_);
    const std::optional<Path> shared = Fleet::shared_folder();
    if (!shared && !run_) refuse("quarantine: set LOCKSTEP_FLEET to the folder that jobs share, or give --run RUN");
    return shared ? *shared : Path(*run_);
  }

  /// A seat stands for the hardware that it had in the run's last launch, or else at its last fault.
  Device device(const Fleet& fleet) const {
    Device known = Device::named_by(*word_, own_placement().host);
    const std::string name = known.name;
    if (name.empty()) return known;
    if (run_) {
      const Ledger ledger(RunFolder(*run_).ledger());
      for (const Seat& seat : ledger.launches().back().seats) {
        if (seat.device.name == name) return seat.device;
      }
    }
    for (const Standing& standing : fleet.history()) {
      if (standing.device.name == name) known = standing.device;
    }
    return known;
  }

  void lift(const Fleet& fleet) const {
    std::vector<Standing> standings = fleet.history();
    std::erase_if(standings, [&](const Standing& s) {
      return (s.faults == 0 && !s.quarantined && s.suspicions.empty()) ||
             (!names_device(*word_, s.device) &&
              Device::named_by(*word_, s.device.host()) != Device{"", s.device.hardware});
    });
    if (standings.empty()) refuse("{}: has nothing against {}", fleet.file().string(), *word_);
    if (standings.size() > 1) {
      std::vector<std::string> labels;
      labels.reserve(standings.size());
      for (const Standing& standing : standings) labels.push_back(describe(standing.device));
      refuse("quarantine lift {}: could mean {}; name one by its host or hardware", *word_, join(labels, " or "));
    }
    fleet.append(DeviceEvent{
        .kind = DeviceEvent::Kind::lift, .device = standings.front().device, .reason = reason_.value_or("")});
  }

  std::string action_;
  std::optional<std::string> word_;
  std::optional<std::string> run_;
  std::optional<std::string> reason_;
};

}  // namespace

std::unique_ptr<Command> quarantine_subcommand() { return std::make_unique<Quarantine>(); }

}  // namespace lockstep
