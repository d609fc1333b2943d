#include "triage/replay/replay.h"

#include <algorithm>
#include <set>

#include "trainer/judge/judge.h"
#include "trainer/step/optimizer.h"

namespace lockstep {
namespace {

/// How often a sum that fails with no culprit is tried again.
constexpr int kMostAttempts = 3;

class Replayer {
 public:
  Replayer(Session& session, std::unique_ptr<Group> team)
      : session_(session),
        subject_(session.subject),
        ledger_(*subject_.ledger),
        workload_(session.workload),
        team_(std::move(team)) {}

  bool is_benched() const { return benched_; }
  bool speaks() const { return !benched_ && team_->index() == 0; }

  Evidence replay(const Stretch& stretch, const std::function<void(int64_t)>& on_step) {
    evidence_ = {};
    evidence_.stretch = stretch_ = stretch;
    if (!session_.restore_before(*team_, stretch.checkpoint, stretch.checkpoint + 1)) return evidence_;
    for (int64_t step = stretch.checkpoint + 1; step <= stretch.last; ++step) {
      evidence_.is_cut_short = session_.budget.is_spent(*team_);
      if (evidence_.is_cut_short) break;
      on_step(step);
      if (!replay_step({ledger_.step(step), ledger_.launch_of(step).seats})) break;
    }
    return evidence_;
  }

 private:
  /// Only a culprit's first fault is examined.
  void keep_scene(int64_t step) {
    const auto is_here = [&](const Finding& f) { return f.step == step && f.seat; };
    if (std::ranges::any_of(by_culprit(evidence_.findings), is_here)) session_.keep_scene(step);
  }

  /// For a team that shares one state, and so cannot have each member go back alone.
  bool go_back_before(int64_t step) {
    const std::optional<int64_t> reached = session_.restore_before(*team_, stretch_.checkpoint, step);
    if (!reached) return false;
    for (int64_t next = *reached + 1; next < step; ++next) take_plain_step(workload_, *team_, next);
    return !team_->any(workload_.replica().state != ledger_.state_at(step - 1)) ||
           doubt(step, "the replaying devices did not reach the state before it a second time");
  }

  bool doubt(int64_t step, const std::string& reason) {
    evidence_.doubts.push_back(fmt::format("step {}: {}", step, reason));
    return false;
  }

  /// Returns whether the stretch can go on, which it can while the replay's state is the recorded one.
  bool replay_step(const RecordedStep& recorded) {
    const StepRecord& then = recorded.record;
    const int64_t step = then.step;
    // Replicas check each other's updates. A rank that had none beside it, or an unchecked shard, needs the whole step.
    const bool was_update_compared = then.ranks.size() > 1 && then.update_check != UpdateCheck::none;
    const bool is_streamed = workload_.residence() == Residence::streamed;
    const bool share_only = is_streamed || (subject_.request.rank && step == stretch_.last && was_update_compared);
    std::vector<Execution> wanted;
    for (const Execution& execution : then.microbatches) {
      const bool is_asked_for = subject_.request.rank ? execution.rank == subject_.request.rank : is_streamed;
      if (is_asked_for && !is_comparable(then, execution)) evidence_.departures.push_back(step);
      if (!share_only || (is_asked_for && is_comparable(then, execution))) wanted.push_back(execution);
    }
    const std::optional<StepRecord> replayed = attempt(recorded, wanted, !share_only);
    if (!replayed) return false;
    keep_scene(step);
    note_checked(recorded, share_only ? replayed->rechecks : replayed->microbatches);
    if (!share_only && !then.committed) extend(evidence_.whole, step);
    if (is_streamed && then.committed && !was_update_compared)
      doubt(step, "no two devices have compared its update, and a streamed state cannot be updated");
    if (share_only || !then.committed) return false;

    const int members = team_->size();
    if (!accept(step, update(recorded, *replayed))) return false;
    extend(evidence_.whole, step);
    if (is_sharded() && team_->size() < members) return step < stretch_.last && go_back_before(step + 1);
    if (step > ledger_.last_step() || workload_.replica().state == then.state) return true;
    evidence_.departures.push_back(step);
    return false;
  }

  bool is_sharded() const { return workload_.residence() == Residence::sharded; }

  Findings update(const RecordedStep& recorded, const StepRecord& replayed) {
    const int64_t step = replayed.step;
    const Digest began = workload_.replica().state;
    const Update update = workload_.commit(*team_, replayed);
    GroupWitnesses witnesses(workload_, *team_);
    Dispute dispute{replayed, began, &recorded, {}, &update};
    if (!is_sharded()) dispute.redo = [&] { return redo_through(step); };
    Findings findings = judge_step(witnesses, dispute);
    if (findings.is_quiet() && !findings.needs_redo && !findings.record_is_wrong)
      compare_lone_sum(recorded, replayed, findings);
    if (!is_sharded() || !findings.needs_redo) return findings;

    if (!go_back_before(step)) return {.doubts = {"its update is in dispute, and could not be done again"}};
    const StepRecord earlier = completed(replayed, update, 0, 0);
    const StepRecord again = workload_.attempt(*team_, step, deal(workload_.microbatches(), team_->seats()),
                                               {.shards = AttemptOptions::Shards::by_all});
    if (!check_attempt(again).empty() || again.ranks.front().sum != replayed.ranks.front().sum)
      return {.doubts = {"its update is in dispute, and the replaying devices did not get its sum a second time"}};
    const Update by_all = workload_.commit(*team_, again);
    findings = judge_step(witnesses, {again, began, &recorded, {}, &by_all, &earlier});
    if (findings.needs_redo) return {.doubts = {"the replaying devices differ on its update, with no majority"}};
    return findings;
  }

  /// Ranks compare their digests of the sum, so a lone rank's is first compared here. The step itself is right.
  void compare_lone_sum(const RecordedStep& recorded, const StepRecord& replayed, Findings& findings) const {
    const StepRecord& then = recorded.record;
    const RankRecord &own = then.ranks.front(), &right = replayed.ranks.front();
    if (then.ranks.size() > 1 || then.skipped || then.sharded || replayed.sharded || own.sum == right.sum ||
        own.after_compute != right.after_compute)
      return;
    Finding fault{.seat = seat_of(recorded.seats, own.rank), .step = then.step, .guard = Guard::replay};
    for (const RankRecord& rank : replayed.ranks) {
      if (rank.sum == right.sum) fault.add_witness(seat_of(team_->seats(), rank.rank).device.name);
    }
    fault.evidence = fmt::format("its digest of the sum was {}, and the replay's is {}, though the update is right",
                                 hex(own.sum), hex(right.sum));
    if (fault.witnesses.size() < 2) return findings.doubts.push_back(fault.seat->device.name + ": " + fault.evidence);
    findings.faults.push_back(fault);
  }

  /// A microbatch is evidence only if its rank computed it from the weights that the replay has.
  bool is_comparable(const StepRecord& then, const Execution& execution) const {
    return then.computed_from(execution.rank, workload_.replica().weights);
  }

  /// Attempts the step until no member of the team is found wrong, and judges the microbatches.
  std::optional<StepRecord> attempt(const RecordedStep& recorded, const std::vector<Execution>& wanted, bool summed) {
    const int64_t step = recorded.record.step;
    for (int failed_sums = 0;;) {
      StepRecord replayed =
          workload_.attempt(*team_, step, assign_elsewhere(wanted, recorded.seats, team_->seats(), summed),
                            {.shards = AttemptOptions::Shards::twice});
      subject_.check_comparable(recorded.record, summed ? replayed.microbatches : replayed.rechecks);
      GroupWitnesses witnesses(workload_, *team_);
      Findings findings = judge_step(witnesses, {replayed, workload_.replica().state, &recorded});
      const bool has_failed_sum = std::erase_if(findings.faults, [](const Finding& f) { return !f.seat; }) > 0;
      if (has_failed_sum && ++failed_sums == kMostAttempts)
        findings.doubts.emplace_back(
            "the replay's own sums keep failing their checksums; try triage --live on these devices");
      const int members = team_->size();
      if (!accept(step, findings)) return std::nullopt;
      if (is_sharded() && team_->size() < members && !go_back_before(step)) return std::nullopt;
      if (team_->size() < members || has_failed_sum) continue;
      if (!findings.overflow || !recorded.record.skipped || is_routine_overflow(replayed.loss_scale) ||
          !evidence_.anomalies.empty())
        return replayed;
      // Tensor-core math has no other kernels, and a device that repeats itself proves nothing about the model.
      if (findings.is_self_checked && subject_.config.train.math == Math::tensor_core)
        doubt(step, "it is out of range, and only one device has computed it");
      evidence_.anomalies.push_back({step, *findings.overflow});
      return replayed;
    }
  }

  /// Keeps the findings and benches the members that they name. Returns whether this member goes on.
  bool accept(int64_t step, const Findings& findings) {
    append(evidence_.discredited, findings.discredited);
    std::set<int> faulty;
    for (const Finding& fault : findings.faults) {
      if (fault.in_replay && fault.seat) faulty.insert(fault.seat->rank);
    }
    if (std::ssize(faulty) == team_->size()) {
      for (const Seat& seat : team_->seats()) evidence_.discredited.push_back(seat.device.name);
      const Finding& first = *std::ranges::find(findings.faults, true, &Finding::in_replay);
      return doubt(step, fmt::format("the replaying device {} is itself unreliable: {}", first.seat->device.name,
                                     first.evidence));
    }
    append(evidence_.findings, findings.faults);
    for (const std::string& reason : findings.doubts) doubt(step, reason);
    if (!faulty.empty()) {
      benched_ = faulty.contains(team_->self().rank);
      team_ = team_->split(benched_ ? 1 : 0);
    }
    return findings.doubts.empty() && !benched_;
  }

  void note_checked(const RecordedStep& recorded, const std::vector<Execution>& results) {
    for (const Execution& result : results) {
      const Execution& claim = recorded.record.microbatches.at(result.microbatch);
      if (!is_comparable(recorded.record, claim)) continue;
      ++evidence_.compared;
      const Device& maker = seat_of(recorded.seats, claim.rank).device;
      if (same_device(maker, seat_of(team_->seats(), result.rank).device))
        evidence_.note_self_checked(recorded.record.step, maker);
    }
    extend(evidence_.replayed, recorded.record.step);
  }

  /// An update overwrites its inputs, so doing one again means going back to the last state that was kept.
  std::vector<Digest> redo_through(int64_t last) {
    const std::optional<int64_t> reached = session_.restore_before(*team_, stretch_.checkpoint, last);
    if (!reached) return {};
    Digest own = 0;
    team_->run_checked_at_length([&] {
      const auto alone = solo_group(team_->self());
      for (int64_t step = *reached + 1; step < last; ++step) take_plain_step(workload_, *alone, step);
      session_.keep_scene(last);
      own = redo_update(workload_, team_->self(), last, last);
    });
    return team_->gather(own);
  }

  Session& session_;
  const RecordedRun& subject_;
  const Ledger& ledger_;
  Workload& workload_;
  std::unique_ptr<Group> team_;
  Stretch stretch_;
  Evidence evidence_;
  bool benched_ = false;
};

}  // namespace

void Evidence::note_self_checked(int64_t step, const Device& device) {
  auto own = std::ranges::find(self_checked, device.name, &SelfChecked::device);
  if (own == self_checked.end()) own = self_checked.insert(own, {device.name, {}});
  extend(own->steps, step);
  ++own->microbatches;
}

std::vector<Evidence> replay(Session& session, std::unique_ptr<Group> team, const std::vector<Stretch>& stretches,
                             const std::function<void(int64_t)>& on_step) {
  Replayer replayer(session, std::move(team));
  std::vector<Evidence> evidence;
  for (const Stretch& stretch : stretches) {
    if (replayer.is_benched() || (!evidence.empty() && evidence.back().is_cut_short)) break;
    evidence.push_back(session.replay_stretch ? session.replay_stretch(stretch, on_step)
                                              : replayer.replay(stretch, on_step));
  }
  return replayer.speaks() ? evidence : std::vector<Evidence>();
}

}  // namespace lockstep
