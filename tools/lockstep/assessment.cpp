#include "tools/lockstep/assessment.h"

#include <algorithm>

#include "triage/fleet/telemetry/telemetry.h"

namespace lockstep {

Exit conclude(const Job& job, fleet::Assessment assessment) {
  assessment.drill |= job.is_drill();
  return job.once([&] {
    for (DeviceEvent& event : assessment.events) event.drill |= assessment.drill;
    try {
      if (const auto folder = Fleet::shared_folder()) Fleet(*folder).append(assessment.events);
    } catch (const Error& error) {
      job.console().say("warning: {}; the history will not know of this", error.what());
    }
    job.print(to_value(assessment), describe(assessment));
    return exit_for(assessment.verdict());
  });
}

void attach_telemetry(const Job& job, Value& findings) {
  Group& world = job.world();
  std::vector<std::string> named;
  for (const Value& finding : findings.items()) named.push_back(text_or_empty(finding["hardware"]));
  const std::string& uuid = world.self().device.hardware;
  std::string own;
  for (const auto& some : world.gather(named)) {
    if (!own.empty() || !world.self().device.has_uuid() || std::ranges::count(some, uuid) == 0) continue;
    own = to_json(fleet::read_telemetry("/sys"));
  }
  const std::vector<std::string> all = world.gather(own);
  Value attached = Value::list();
  for (size_t i = 0; Value finding : findings.items()) {
    const auto seat = std::ranges::find(world.seats(), named[i++], [](const Seat& s) { return s.device.hardware; });
    const bool is_known = seat != world.seats().end() && !all[seat - world.seats().begin()].empty();
    finding.set("telemetry", is_known ? parse_json(all[seat - world.seats().begin()], "telemetry") : Value());
    attached.push(finding);
  }
  findings = attached;
}

}  // namespace lockstep
