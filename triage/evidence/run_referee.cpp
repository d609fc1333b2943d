#include "triage/evidence/run_referee.h"

#include <algorithm>
#include <map>
#include <set>

#include "triage/evidence/shards.h"
#include "triage/evidence/tie_break.h"

namespace lockstep {
namespace {

constexpr int kMostFailedSums = 3;

/// A rank that began from another state is neither a witness nor a suspect here: it has its own finding.
std::vector<Claim> claims_in(const StepRecord& record, const std::vector<Seat>& seats, Digest began) {
  std::vector<Claim> claims;
  for (const Execution& execution : record.microbatches) {
    if (began_from(record.of_rank(execution.rank), began))
      claims.push_back({seat_of(seats, execution.rank), execution});
  }
  return claims;
}

/// The hearings about the microbatches of one attempt.
class Inquiry {
 public:
  Inquiry(Workload& workload, Group& group, const Dispute& dispute, Ruling& ruling)
      : dispute_(dispute),
        record_(dispute.record),
        ruling_(ruling),
        claims_(claims_in(record_, group.seats(), dispute.began)),
        panel_(workload, group, record_.step, sound_seats(group)) {}

  void hear_alarms() {
    std::map<int, const Alarm*> causes;
    for (const Alarm& alarm : dispute_.alarms) {
      // A failed product knows its op, so it goes before the other guards.
      if (!alarm.is_proof() && (!causes.contains(*alarm.microbatch) || !alarm.op.empty()))
        causes[*alarm.microbatch] = &alarm;
    }
    std::map<int, Execution> again;
    for (const Execution& shadow : record_.rechecks) {
      if (began_from(record_.of_rank(shadow.rank), dispute_.began)) again[shadow.microbatch] = shadow;
    }
    std::vector<Claim> unheard;
    for (const Claim& claim : claims_) {
      if (causes.contains(claim.execution.microbatch) && !again.contains(claim.execution.microbatch))
        unheard.push_back(claim);
    }
    if (!unheard.empty()) {
      for (const Execution& e : panel_.compute(assign_elsewhere(unheard, panel_.seats(), false)))
        again[e.microbatch] = e;
    }
    std::vector<Execution> replayed;
    replayed.reserve(again.size());
    for (const auto& [microbatch, execution] : again) replayed.push_back(execution);
    ruling_.reproducible = std::ranges::any_of(replayed, [](const Execution& e) { return e.result.out_of_range; });

    Judgement judgement = hear_microbatches(panel_, record_.step, claims_, replayed);
    for (Finding& finding : judgement.findings) {
      finding.guard = Guard::shadow;
      const auto cause = causes.find(static_cast<int>(*finding.microbatch));
      if (finding.in_replay || cause == causes.end()) continue;
      finding.guard = cause->second->guard;
      finding.op = cause->second->op;
    }
    adopt(judgement);
  }

  void hear_record(const RecordedStep& recorded) {
    for (const Execution& execution : record_.microbatches) {
      if (execution.result.tokens == recorded.record.microbatches.at(execution.microbatch).result.tokens) continue;
      ruling_.doubt = fmt::format("the data gives other tokens for step {} than the run had", record_.step);
      return;
    }
    const Judgement judgement = hear_microbatches(
        panel_, record_.step, claims_in(recorded.record, recorded.seats, dispute_.began), record_.microbatches);
    ruling_.record_is_wrong = std::ranges::count(judgement.findings, false, &Finding::in_replay) > 0;
    adopt(judgement);
  }

  void close() {
    record_.rechecks.insert(record_.rechecks.end(), panel_.executions().begin(), panel_.executions().end());
    if (!ruling_.doubt.empty()) convict_the_unsteady();
  }

 private:
  std::vector<Seat> sound_seats(const Group& group) const {
    std::vector<Seat> sound;
    for (const Seat& seat : group.seats()) {
      if (began_from(record_.of_rank(seat.rank), dispute_.began)) sound.push_back(seat);
    }
    return sound;
  }

  /// Inside a run, a wrong recheck is as much a fault as a wrong microbatch.
  void adopt(const Judgement& judgement) {
    for (Finding finding : judgement.findings) {
      finding.in_replay = false;
      ruling_.findings.push_back(finding);
    }
    ruling_.doubt = judgement.doubt;
  }

  /// A device that gets two results for one microbatch needs no witness against it.
  void convict_the_unsteady() {
    std::map<std::pair<int, int>, Digest> first;
    std::set<int> convicted;
    for (const auto* executions : {&record_.microbatches, &record_.rechecks}) {
      for (const Execution& e : *executions) {
        const Digest value = fingerprint(e.result);
        const Digest before = first.try_emplace({e.rank, e.microbatch}, value).first->second;
        if (before == value || !began_from(record_.of_rank(e.rank), dispute_.began) || !convicted.insert(e.rank).second)
          continue;
        ruling_.findings.push_back(
            {.seat = seat_of(panel_.seats(), e.rank),
             .step = record_.step,
             .microbatch = e.microbatch,
             .guard = Guard::shadow,
             .evidence = fmt::format("it got {} and then {} from the same inputs", hex(before), hex(value))});
      }
    }
    if (!convicted.empty()) ruling_.doubt.clear();
  }

  const Dispute& dispute_;
  StepRecord& record_;
  Ruling& ruling_;
  std::vector<Claim> claims_;
  GroupPanel panel_;
};

/// The redone update was confirmed, so the recorded shards that differ from it are wrong.
std::vector<Finding> blame_shards(const Workload& workload, Group& group, const Dispute& dispute) {
  const StepRecord& then = dispute.recorded->record;
  const StepRecord& now = dispute.record;
  const auto theirs = group.gather(workload.digest_shards(std::ssize(then.shards)));
  std::vector<Replica> right(then.shards.size());
  for (int member = 0; member < group.size(); ++member) {
    if (now.shards.empty() && now.ranks[member].after_update.state == now.state) right = theirs[member];
    for (size_t i = 0; i < right.size() && !now.shards.empty(); ++i) right[i] += theirs[member][i];
  }
  const ShardComparison comparison = compare_shards(then, now, right);
  if (!comparison.names_owners || comparison.differing.empty())
    return {{.step = then.step,
             .site = Site::update,
             .evidence = "the recorded update is wrong, and not in one shard alone"}};
  std::vector<Finding> findings;
  for (const size_t i : comparison.differing) {
    Finding& finding = findings.emplace_back(
        Finding{.seat = seat_of(dispute.recorded->seats, then.ranks.at(i).rank),
                .step = then.step,
                .site = Site::update,
                .evidence = fmt::format("its recorded shard is {}; the devices that redo it get {}",
                                        hex(digest_of(then.shards[i])), hex(digest_of(right[i])))});
    for (const Seat& seat : group.seats()) {
      if (!same_device(seat.device, finding.seat->device)) finding.add_witness(seat.device.name);
    }
  }
  return findings;
}

/// Rounding the weights wrongly leaves the state right, so the chain does not show it.
bool has_other_update(const StepRecord& now, const StepRecord& then) {
  const auto has_other_weights = [&](const RankRecord& r) {
    return r.after_update.weights != then.ranks.front().after_update.weights;
  };
  return now.chain != then.chain ||
         (then.update_check == UpdateCheck::none && std::ranges::all_of(now.ranks, has_other_weights));
}

/// The microbatches of a redone step gave nothing against the record, and yet the step ends otherwise.
void judge_recorded_update(const Workload& workload, const Dispute& dispute, Group& group, Ruling& ruling) {
  const StepRecord& then = dispute.recorded->record;
  std::vector<Finding> findings = proven_faults(then, dispute.recorded->seats);
  const bool had_parted =
      std::ranges::any_of(then.ranks, [&](const RankRecord& r) { return !began_from(r, dispute.began); });
  if (findings.empty() && !had_parted && then.update_check == UpdateCheck::none && group.size() > 1)
    findings = blame_shards(workload, group, dispute);
  if (findings.empty() && !had_parted) {
    // Replicas that agreed then and differ from those that agree now point to the software.
    if (then.ranks.size() > 1 || std::ranges::count(dispute.record.ranks, dispute.record.state,
                                                    [](const RankRecord& r) { return r.after_update.state; }) < 2) {
      ruling.doubt =
          fmt::format("step {} came out differently from the ledger, and too few devices can say why", then.step);
      return;
    }
    Finding& finding =
        findings.emplace_back(Finding{.seat = seat_of(dispute.recorded->seats, then.ranks.front().rank),
                                      .step = then.step,
                                      .site = Site::update,
                                      .evidence = fmt::format("recorded state {}; the replicas that redo it get {}",
                                                              hex(then.state), hex(dispute.record.state))});
    for (const RankRecord& rank : dispute.record.ranks) {
      if (rank.after_update.state == dispute.record.state)
        finding.add_witness(seat_of(group.seats(), rank.rank).device.name);
    }
  }
  ruling.findings.insert(ruling.findings.end(), findings.begin(), findings.end());
  ruling.record_is_wrong = true;
}

}  // namespace

Assignment RunReferee::reassign(const RecordedStep& recorded, const std::vector<Seat>& seats) const {
  std::vector<Claim> claims;
  claims.reserve(recorded.record.microbatches.size());
  for (const Execution& e : recorded.record.microbatches) claims.push_back({seat_of(recorded.seats, e.rank), e});
  return assign_elsewhere(claims, seats, true);
}

Ruling RunReferee::rule(Workload& workload, Group& group, const Dispute& dispute) {
  const GuardAction action = dispute.action;
  const StepRecord& record = dispute.record;
  const RecordedStep* recorded = action == GuardAction::heal ? dispute.recorded : nullptr;
  Ruling ruling;
  for (const Alarm& alarm : dispute.alarms) {
    if (alarm.is_proof()) ruling.findings.push_back(to_finding(alarm, record.step, group.seats()));
  }
  const bool has_suspicions = ruling.findings.size() < dispute.alarms.size();
  if (!record.committed && (has_suspicions || recorded != nullptr)) {
    Inquiry inquiry(workload, group, dispute, ruling);
    if (has_suspicions) inquiry.hear_alarms();
    if (recorded != nullptr && ruling.findings.empty() && ruling.doubt.empty()) inquiry.hear_record(*recorded);
    inquiry.close();
  }
  if (record.committed && action == GuardAction::heal) settle_parted_update(record, group, ruling);
  ruling.decision = decide(action, record, ruling);
  if (record.committed && recorded != nullptr && ruling.decision == Decision::go_on &&
      has_other_update(record, recorded->record)) {
    judge_recorded_update(workload, dispute, group, ruling);
    if (!ruling.doubt.empty()) ruling.decision = Decision::stop;
  }
  return ruling;
}

void RunReferee::settle_parted_update(const StepRecord& record, const Group& group, Ruling& ruling) {
  if (!parted_ || parted_->step != record.step || !ruling.findings.empty()) return;
  if (parted_->update_check == UpdateCheck::failed) return parted_.reset();
  for (const RankRecord& now : record.ranks) {
    const Replica& then = parted_->of_rank(now.rank).after_update;
    if (then == now.after_update) continue;
    Finding& finding = ruling.findings.emplace_back(
        Finding{.seat = seat_of(group.seats(), now.rank),
                .step = record.step,
                .site = Site::update,
                .guard = Guard::update,
                .op = then.state != now.after_update.state ? "update/all/adamw" : "update/all/cast",
                .evidence = fmt::format("its new replica was {}, and every replica gets {} when the step is done again",
                                        hex(digest_of(then)), hex(digest_of(now.after_update)))});
    for (const Seat& seat : group.seats()) {
      if (seat.rank != now.rank) finding.add_witness(seat.device.name);
    }
  }
  parted_.reset();
}

Decision RunReferee::decide(GuardAction action, const StepRecord& record, Ruling& ruling) {
  const bool has_no_culprit = std::ranges::any_of(ruling.findings, [](const Finding& f) { return !f.seat; });
  if (!record.committed) failed_sums_ = has_no_culprit ? failed_sums_ + 1 : 0;
  if (action == GuardAction::record || (ruling.findings.empty() && ruling.doubt.empty())) return Decision::go_on;
  if (action == GuardAction::stop || !ruling.doubt.empty()) return Decision::stop;
  if (!record.committed) {
    if (failed_sums_ < kMostFailedSums) return Decision::attempt_again;
    ruling.doubt = fmt::format(
        "the sum failed {} times in a row with no one device to blame; triage --live looks for the link", failed_sums_);
    return Decision::stop;
  }
  // Where the other replicas outvote a wrong one, their step is good.
  if (!has_no_culprit) return Decision::go_on;
  if (parted_ && parted_->step == record.step) {
    ruling.doubt = "the replicas differed again when the step was redone; triage on another machine breaks the tie";
    return Decision::stop;
  }
  parted_ = record;
  // Unless it failed between the shards, doing it again will say whose fault it was.
  if (record.update_check != UpdateCheck::failed) ruling.findings.clear();
  return Decision::restore;
}

}  // namespace lockstep
