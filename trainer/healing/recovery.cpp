#include "trainer/healing/recovery.h"

#include <algorithm>

namespace lockstep {

bool calls_for_audit(const std::vector<Finding>& findings, bool samples_updates) {
  return std::ranges::any_of(findings, [&](const Finding& f) {
    return f.site == Site::compute || (f.site == Site::update && samples_updates);
  });
}

Recovery plan_recovery(const std::vector<Finding>& findings, const Situation& situation) {
  if (std::ssize(situation.quarantined) == situation.members) return {.stops = true};
  return {.evict = situation.quarantined,
          .audits = calls_for_audit(findings, situation.samples_updates) && !situation.had_audit};
}

}  // namespace lockstep
