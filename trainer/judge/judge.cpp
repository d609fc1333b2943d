#include "trainer/judge/judge.h"

#include <algorithm>

#include "trainer/judge/parts.h"

namespace lockstep {
namespace {

/// Devices that fail together are less likely than a replay by other software.
void spare_whole_fleets(Findings& findings, const Dispute& dispute, int64_t witnesses) {
  for (const bool in_replay : {false, true}) {
    std::vector<Finding> some = findings.faults;
    std::erase_if(some, [&](const Finding& f) { return f.in_replay != in_replay || f.guard != Guard::replay; });
    const int64_t devices = in_replay ? witnesses : std::ssize(dispute.recorded->record.ranks);
    const int64_t culprits = count_culprits(some);
    if (culprits < 2 || 2 * culprits <= devices || (in_replay && dispute.update == nullptr)) continue;
    findings.faults.clear();
    findings.truth.reset();
    findings.doubts.push_back(fmt::format(
        "the replay and the record differ for {} of {} devices at once, which points to the software and not to them",
        culprits, devices));
  }
}

}  // namespace

Findings explained(Findings findings, const RecordedStep* audited) {
  // A replica that was outvoted at the time was dealt with then, and every audit would find it again.
  if (!findings.record_is_wrong && findings.doubts.empty())
    std::erase_if(findings.faults, [](const Finding& f) { return !f.in_replay; });
  if (!findings.record_is_wrong || std::ranges::count(findings.faults, false, &Finding::in_replay) > 0) return findings;
  const std::vector<Finding> proven = proven_faults(audited->record, audited->seats);
  append(findings.faults, proven);
  if (!proven.empty()) return findings;
  findings.faults.push_back(
      {.step = audited->record.step,
       .site = Site::update,
       .evidence =
           "it was computed from other weights than the state before it gives, so an earlier step left them wrong"});
  return findings;
}

bool is_beyond_dispute(const StepRecord& attempt, Digest began) {
  const auto began_alike = [&](const RankRecord& rank) {
    return began_from(rank, began) && rank.before == attempt.ranks.front().before;
  };
  const auto agrees = [&](const Execution& again) {
    return fingerprint(again.result) == fingerprint(attempt.microbatches.at(again.microbatch).result);
  };
  return !attempt.skipped && std::ranges::all_of(attempt.ranks, began_alike) &&
         std::ranges::all_of(attempt.rechecks, agrees) && check_attempt(attempt).empty();
}

bool is_beyond_dispute(const StepRecord& committed) {
  const Replica& first = committed.ranks.front().after_update;
  return std::ranges::count(committed.ranks, first, &RankRecord::after_update) == std::ssize(committed.ranks) &&
         check_update(committed).empty();
}

Findings judge_step(Witnesses& witnesses, const Dispute& dispute) {
  Findings findings;
  if (dispute.update != nullptr) {
    judge_update(witnesses, dispute, findings);
  } else {
    if (dispute.recorded != nullptr) require_same_tokens(witnesses, dispute.attempt, *dispute.recorded);
    for (const Alarm& alarm : check_attempt(dispute.attempt))
      findings.faults.emplace_back(to_finding(alarm, dispute.attempt.step, witnesses.seats())).in_replay = true;
    // An attempt that has failed an exact check is made again before it is held against the record.
    const Dispute own{dispute.attempt, dispute.began, findings.faults.empty() ? dispute.recorded : nullptr,
                      dispute.suspicions};
    // Ranks whose shards are in doubt can be asked nothing, since each computes with the weights of all.
    if (findings.faults.empty() || !dispute.attempt.sharded) judge_microbatches(witnesses, own, findings);
  }
  if (dispute.recorded != nullptr) spare_whole_fleets(findings, dispute, std::ssize(witnesses.seats()));
  findings.record_is_wrong |=
      dispute.update == nullptr && std::ranges::count(findings.faults, false, &Finding::in_replay) > 0;
  findings.record_is_wrong &= findings.doubts.empty();
  return findings;
}

}  // namespace lockstep
