#include "tools/lockstep/verification.h"

#include "trainer/step/known_answers.h"
#include "triage/report/report.h"

namespace lockstep {

void Verification::tell(const Job& job, Value& json) const {
  json.set("verified", is_verified);
  json.set("findings", Value::list_of(by_culprit(findings), [](const Finding& f) { return to_value(f); }));
  std::string text;
  for (const Finding& finding : by_culprit(findings)) text += describe(finding);
  if (!findings.empty() && job.is_drill()) text += drill_line();
  job.console().say("{}{}", text,
                    is_verified ? "verified: two devices got the same bits"
                    : job.world().size() > 1
                        ? "not verified: not all of it was computed by two sound devices"
                        : "not verified: one device has only repeated itself; under mpirun a second one checks it");
}

void Verification::give_up(const std::string& doubt) const {
  if (findings.empty()) throw SharedError(Exit::inconclusive, "there is no result: " + doubt);
  throw SharedError(Exit::hardware,
                    fmt::format("there is no result, because {} erred and no sound device could do the work: {}",
                                findings.front().seat->device.name, findings.front().evidence));
}

std::vector<Finding> test_lone_device(const Job& job, Backend& backend, const Config& config) {
  const auto mismatch = job.world().size() > 1 ? std::nullopt : self_test(backend, config);
  if (!mismatch) return {};
  const Verification failed{false,
                            {{.seat = job.world().self(),
                              .guard = Guard::probe,
                              .evidence = "it fails its self-test at " + describe(*mismatch)}}};
  if (self_test(backend, config)) failed.give_up("");
  return failed.findings;
}

}  // namespace lockstep
