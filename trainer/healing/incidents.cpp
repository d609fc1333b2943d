#include "trainer/healing/incidents.h"

#include <algorithm>
#include <ctime>

namespace lockstep {

Incidents::Incidents(const RunPlan& plan, Team& team)
    : plan_(plan), team_(team), hook_(plan.config.guard.on_event), standings_(plan.request.standings) {
  team.group().run_checked([&] {
    if (!team.is_writer()) return;
    hook_.check(plan.config.place("guard.on_event"));
    if (plan.request.fleet == plan.folder.root()) return;
    Fleet(plan.request.fleet).prepare();
    Fleet(plan.request.fleet).note_launch(plan.folder.root(), team.group().seats());
  });
}

bool Incidents::was_known(const Finding& finding) const {
  return std::ranges::any_of(earlier_, [&](const Note& note) {
    return note.step == finding.step && note.device() == (finding.seat ? finding.seat->device.name : "");
  });
}

void Incidents::note(const std::vector<Finding>& findings) {
  const bool heals = plan_.config.guard.action == GuardAction::heal;
  std::vector<Finding> seen;
  for (Finding finding : findings) {
    // One attempt is one incident for a device, however many checks it fails and microbatches it spoils.
    const auto is_same_fault = [&](const Finding& f) { return same_culprit(f, finding); };
    if (std::ranges::any_of(seen, is_same_fault) || (!finding.in_replay && was_known(finding))) continue;
    // Inside a run, a wrong recheck is as much a fault as a wrong microbatch.
    finding.in_replay = false;
    seen.push_back(finding);

    // A device that stays in the run whatever it does is one incident, and the ledger's records show the rest.
    const bool stays = !heals || !finding.seat;
    const auto known = std::ranges::find_if(
        findings_, [&](const Finding& f) { return same_culprit(f, finding) && (stays || f.step == finding.step); });
    const bool is_new = known == findings_.end();
    if (is_new) findings_.push_back(finding);
    if (!is_new && known->step != finding.step) ++known->occurrences;
    if (!is_new && stays) continue;

    const std::string message =
        fmt::format("{}: {}", finding.seat ? finding.seat->device.name : "no single device", finding.evidence);
    team_.console().say("alarm: step {}: {}", finding.step, message);
    if (is_new)
      team_.write([&](RunWriter& writer) {
        writer.append(Note{finding.step, Note::Kind::incident, to_value(finding)});
      });
    if (finding.seat) count(finding);
    tell("fault", finding.step, message, to_value(finding));
  }
}

void Incidents::count(const Finding& finding) {
  standings_.push_back({finding.seat->device, 1});
  fresh_.push_back(finding);
  store({.kind = DeviceEvent::Kind::fault,
         .device = finding.seat->device,
         .reason = fmt::format("{} fault at step {}: {}", name_of(finding.site), finding.step, finding.evidence),
         .step = finding.step});
}

/// The run is repaired whether or not the history can be written.
void Incidents::store(DeviceEvent event) const {
  if (!team_.is_writer()) return;
  event.run = std::filesystem::absolute(plan_.folder.root()).lexically_normal();
  event.drill = plan_.request.drill;
  try {
    Fleet(plan_.request.fleet).append(event);
  } catch (const Error& error) {
    team_.console().say("warning: {}; later launches will not know of this", error.what());
  }
}

std::vector<int> Incidents::quarantine_repeaters() {
  std::vector<int> ranks;
  for (const Finding& finding : std::exchange(fresh_, {})) {
    const Device& device = finding.seat->device;
    const Standing standing = standing_of(device, standings_);
    if (standing.quarantined) continue;
    if (standing.faults < kFaultsToQuarantine) {
      team_.console().say("watching {}: one more fault quarantines it", device.name);
      continue;
    }
    const std::string reason = fmt::format("{}, the last at step {} ({})", counted(standing.faults, "fault"),
                                           finding.step, name_of(finding.site));
    standings_.push_back({device, 0, true});
    quarantined_.push_back(device);
    store({.kind = DeviceEvent::Kind::quarantine, .device = device, .reason = reason, .step = finding.step});
    const std::string message = fmt::format("{} is quarantined: {}", describe(device), reason);
    team_.console().say("{}", message);
    tell("quarantine", finding.step, message, to_value(finding));
    for (const Seat& seat : team_.group().seats()) {
      if (shares_hardware(seat.device, device)) ranks.push_back(seat.rank);
    }
  }
  return ranks;
}

void Incidents::tell(std::string_view event, int64_t step, const std::string& message, const Value& details) {
  if (!team_.is_writer()) return;
  Value value = Value::map({{"event", event},
                            {"drill", plan_.request.drill},
                            {"message", (plan_.request.drill ? "DRILL: " : "") + message},
                            {"run", std::filesystem::absolute(plan_.folder.root()).lexically_normal().string()},
                            {"step", step},
                            {"device", Value()},
                            {"unix_time", std::time(nullptr)}});
  for (const auto& [key, detail] : details.members()) value.set(key, detail);
  hook_.send(value);
}

bool Incidents::has_suspect() const {
  return std::ranges::any_of(team_.group().seats(), [&](const Seat& seat) { return is_suspect(seat); });
}

}  // namespace lockstep
