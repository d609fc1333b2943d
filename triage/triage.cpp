#include "triage/triage.h"

#include "trainer/self_test.h"
#include "triage/from_record.h"
#include "triage/live.h"

namespace lockstep {

Report triage(const TriageRequest& request, Group& group, Backend& backend, const Console& console,
              const std::function<void(const Config&)>& on_opened) {
  try {
    const Subject subject(request, group, backend);
    std::optional<Stepper> stepper;
    group.together([&] {
      on_opened(subject.config);
      stepper.emplace(subject.config, backend, *subject.data);
    });
    // They stay in: suspects are what a live search is for, and a faulty witness is outvoted.
    for (const std::string& line : failing_gpus(backend, subject.config, group)) console.say("warning: {}", line);
    return (request.live ? triage_live : triage_from_record)(subject, *stepper, group, console);
  } catch (const SharedError& error) {
    if (error.exit() != Exit::damaged && error.exit() != Exit::inconclusive) throw;
    Report report;
    report.verdict = error.exit() == Exit::damaged ? Verdict::damaged : Verdict::incomparable;
    report.reasons = {error.what()};
    report.run = request.target;
    return report;
  }
}

}  // namespace lockstep
