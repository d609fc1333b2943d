#include "triage/run_referee.h"

#include <algorithm>

#include "triage/hearing.h"

namespace lockstep {
namespace {

void recompute_out_of_range(Stepper& stepper, Group& group, Digest began, StepRecord& record, Ruling& ruling) {
  // A rank that began from another state is neither a witness nor a suspect here: it has its own finding.
  std::vector<Seat> sound;
  for (const Seat& seat : group.seats()) {
    if (began_from(record.of_rank(seat.rank), began)) sound.push_back(seat);
  }
  std::vector<Claim> claims;
  std::vector<Claim> out_of_range;
  for (const Execution& execution : record.microbatches) {
    if (!began_from(record.of_rank(execution.rank), began)) continue;
    claims.push_back({group.seats()[group.index_of(execution.rank)], execution});
    if (execution.result.out_of_range) out_of_range.push_back(claims.back());
  }
  if (out_of_range.empty()) return;

  GroupPanel panel(stepper, group, record.step, sound);
  const std::vector<Execution> again = panel.compute(assign_elsewhere(out_of_range, sound, false));
  Judgement judgement = hear_microbatches(panel, record.step, claims, again);
  for (Finding& finding : judgement.findings) {
    finding.in_replay = false;
    ruling.findings.push_back(finding);
  }
  ruling.doubt = judgement.doubt;
  ruling.reproducible = std::ranges::any_of(again, [](const Execution& e) { return e.result.out_of_range; });
  record.rechecks.insert(record.rechecks.end(), panel.executions().begin(), panel.executions().end());
}

}  // namespace

Ruling RunReferee::rule(Stepper& stepper, Group& group, Digest began, StepRecord& record,
                        const std::vector<Alarm>& alarms) {
  Ruling ruling;
  for (const Alarm& alarm : alarms) {
    if (alarm.site != Site::compute) ruling.findings.push_back(to_finding(alarm, record.step, group.seats()));
  }
  if (ruling.findings.size() < alarms.size()) recompute_out_of_range(stepper, group, began, record, ruling);
  const bool sound = ruling.findings.empty() && ruling.doubt.empty();
  if (!sound && stepper.config().guard.action != GuardAction::record) ruling.decision = Decision::stop;
  return ruling;
}

}  // namespace lockstep
