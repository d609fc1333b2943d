#include "tools/lockstep/assessment.h"

#include <algorithm>

#include "triage/fleet/health/touched.h"
#include "triage/fleet/telemetry/telemetry.h"

namespace lockstep {

Exit conclude(const Job& job, fleet::Assessment assessment) {
  assessment.drill |= job.is_drill();
  return job.once([&] {
    for (DeviceEvent& event : assessment.events) event.drill |= assessment.drill;
    try {
      const std::optional<Path> folder = Fleet::shared_folder();
      if (folder) Fleet(*folder).append(assessment.events);
      if (folder && !assessment.drill) append_measurements(*folder, assessment.measurements);
    } catch (const Error& error) {
      job.console().say("warning: {}; the history will not know of this", error.what());
    }
    Value json = to_value(assessment);
    const std::string touched = what_else_they_touched(assessment.findings, json, job.console());
    job.print(json, describe(assessment) + touched);
    return exit_for(assessment.verdict());
  });
}

std::string what_else_they_touched(const std::vector<Finding>& findings, Value& json, const Console& console) {
  const std::optional<Path> folder = Fleet::shared_folder();
  std::optional<FleetState> state;
  Value listed = Value::list();
  std::string text;
  try {
    for (const Finding& f : by_culprit(findings)) {
      const bool rests_on_bits = f.guard != Guard::timing && f.guard != Guard::logs && f.guard != Guard::telemetry;
      if (!folder || !f.seat || !rests_on_bits) continue;
      if (!state) state = Fleet(*folder).read();
      const fleet::Touched touched = fleet::touched_by(f.seat->device, Fleet(*folder), *state);
      listed.push(to_value(touched));
      text += describe(touched);
    }
  } catch (const Error& error) {
    console.say("warning: {}; so what else the device has computed is not known", error.what());
  }
  if (state) json.set("touched", listed);
  return text;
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
