#include "triage/replay/replay.h"

#include <algorithm>

#include "trainer/guards/exact.h"
#include "trainer/step/optimizer.h"
#include "trainer/workload/workload.h"
#include "triage/evidence/shards.h"

namespace lockstep {
namespace {

/// How often a sum that fails with no culprit is tried again.
constexpr int kMostAttempts = 3;

bool had_same_inputs(const RankRecord& rank, const StepRecord& recorded, const StepRecord& replayed) {
  const RankRecord& own = replayed.ranks.front();
  // A skipped step's sum is not applied, and need not be the same on every machine.
  return rank.after_compute == own.after_compute && recorded.skipped == replayed.skipped &&
         (recorded.skipped || rank.sum == own.sum);
}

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
    if (!restore()) return evidence_;
    for (int64_t step = stretch.checkpoint + 1; step <= stretch.last; ++step) {
      evidence_.is_cut_short = session_.budget.is_spent(*team_);
      if (evidence_.is_cut_short) break;
      on_step(step);
      if (!replay_step(ledger_.step(step))) break;
    }
    return evidence_;
  }

 private:
  /// False if a run that is still training has pruned the checkpoint.
  bool restore() {
    bool is_gone = false;
    team_->run_checked([&] {
      is_gone = !subject_.unless_pruned(stretch_.checkpoint,
                                        [&] { workload_.restore(subject_.load(stretch_.checkpoint).state); });
    });
    return std::ranges::count(team_->gather(is_gone ? 1 : 0), 1) == 0;
  }

  void keep_scene(int64_t step) {
    const auto is_here = [&](const Finding& f) { return f.step == step; };
    if (!speaks() || (session_.scene && session_.scene->step <= step) ||
        std::ranges::none_of(evidence_.findings, is_here))
      return;
    workload_.copy_state(session_.scene.emplace(StateBeforeStep{step, {}}).state);
  }

  bool doubt(int64_t step, const std::string& reason) {
    evidence_.doubts.push_back(fmt::format("step {}: {}", step, reason));
    return false;
  }

  /// Returns whether the stretch can go on, which it can while the replay's state is the recorded one.
  bool replay_step(const StepRecord& recorded) {
    const int64_t step = recorded.step;
    // Replicas check each other's updates. A rank that had none beside it, or an unchecked shard, needs the whole step.
    const bool share_only = subject_.request.rank && step == stretch_.last && recorded.ranks.size() > 1 &&
                            recorded.update_check != UpdateCheck::none;
    std::vector<Claim> wanted;
    std::vector<Claim> claims;
    for (const Execution& execution : recorded.microbatches) {
      const Claim claim{ledger_.launch_of(step).seat(execution.rank), execution};
      // A microbatch is evidence only if its rank computed it from the weights that the replay has.
      const bool comparable = recorded.of_rank(execution.rank).after_compute.weights == workload_.replica().weights;
      if (comparable) claims.push_back(claim);
      if (!comparable && execution.rank == subject_.request.rank) evidence_.departures.push_back(step);
      if (!share_only || (comparable && execution.rank == subject_.request.rank)) wanted.push_back(claim);
    }
    std::optional<StepRecord> replayed = attempt(recorded, wanted, claims, !share_only);
    if (!replayed) return false;
    keep_scene(step);
    if (!note_checked(step, claims, share_only ? replayed->rechecks : replayed->microbatches)) return false;
    if (!share_only) extend(evidence_.whole, step);
    if (share_only || !recorded.committed) return false;

    const Update update = workload_.commit(*team_, *replayed);
    if (!judge_update(recorded, completed(*replayed, update, 0, 0))) return false;
    if (step > ledger_.last_step() || workload_.replica().state == recorded.state) return true;
    evidence_.departures.push_back(step);
    return false;
  }

  /// Attempts the step until no member of the team is found wrong, and judges the microbatches.
  std::optional<StepRecord> attempt(const StepRecord& recorded, const std::vector<Claim>& wanted,
                                    const std::vector<Claim>& claims, bool summed) {
    const int64_t step = recorded.step;
    for (int failed_sums = 0;;) {
      StepRecord replayed = workload_.attempt(*team_, step, assign_elsewhere(wanted, team_->seats(), summed));
      const std::vector<Execution>& results = summed ? replayed.microbatches : replayed.rechecks;
      subject_.check_comparable(recorded, results);

      Judgement judgement;
      for (const Alarm& alarm : check_attempt(replayed)) {
        if (!alarm.is_proof()) continue;
        judgement.findings.push_back(to_finding(alarm, step, team_->seats()));
        judgement.findings.back().in_replay = true;
      }
      if (!judgement.findings.empty() &&
          std::erase_if(judgement.findings, [](const Finding& f) { return !f.seat; }) > 0) {
        if (++failed_sums < kMostAttempts) continue;
        judgement.doubt = "the replay's own sums keep failing their checksums; try triage --live on these devices";
      } else if (judgement.findings.empty()) {
        GroupPanel panel(workload_, *team_, step, team_->seats());
        judgement = hear_microbatches(panel, step, claims, results);
      }
      const int members = team_->size();
      if (!accept(step, judgement)) return std::nullopt;
      if (team_->size() == members) return replayed;
    }
  }

  /// Keeps a judgement's findings and benches the members that they name. Returns whether this member goes on.
  bool accept(int64_t step, const Judgement& judgement) {
    evidence_.discredited |= judgement.discredited;
    std::vector<int> faulty;
    for (const Finding& finding : judgement.findings) {
      if (finding.in_replay && std::ranges::count(faulty, finding.seat->rank) == 0)
        faulty.push_back(finding.seat->rank);
    }
    if (std::ssize(faulty) == team_->size()) {
      evidence_.discredited = true;
      const Finding& first = *std::ranges::find(judgement.findings, true, &Finding::in_replay);
      return doubt(step, fmt::format("the replaying device {} is itself unreliable: {}", first.seat->device.name,
                                     first.evidence));
    }
    evidence_.findings.insert(evidence_.findings.end(), judgement.findings.begin(), judgement.findings.end());
    if (!faulty.empty()) {
      benched_ = std::ranges::count(faulty, team_->self().rank) > 0;
      team_ = team_->split(benched_ ? 1 : 0);
    }
    return judgement.doubt.empty() ? !benched_ : doubt(step, judgement.doubt);
  }

  /// Returns false if the step turns out to prove nothing.
  bool note_checked(int64_t step, const std::vector<Claim>& claims, const std::vector<Execution>& results) {
    for (const Execution& result : results) {
      const auto claim = std::ranges::lower_bound(claims, result.microbatch, {},
                                                  [](const Claim& c) { return c.execution.microbatch; });
      if (claim == claims.end() || claim->execution.microbatch != result.microbatch) continue;
      const Device& device = team_->seats()[team_->index_of(result.rank)].device;
      const bool own_work = same_device(claim->seat.device, device);
      if (evidence_.anomalies.empty() && result.result.out_of_range && claim->execution.result.out_of_range &&
          !is_routine_overflow(ledger_.step(step).loss_scale)) {
        // A steady fault is reproducible too, on the one device that has it.
        const auto failure = own_work
                                 ? GroupPanel(workload_, *team_, step, team_->seats()).self_test(result.rank, &result)
                                 : std::nullopt;
        evidence_.discredited |= failure.has_value();
        if (failure)
          return doubt(
              step, fmt::format("only {} has computed it, and that fails its self-test at {}", device.name, *failure));
        evidence_.anomalies.push_back({step, result.microbatch});
      }
      ++evidence_.compared;
      if (own_work) note_self_checked(step, claim->seat.device);
    }
    extend(evidence_.replayed, step);
    return true;
  }

  void note_self_checked(int64_t step, const Device& device) {
    auto& all = evidence_.self_checked;
    auto own = std::ranges::find(all, device.name, &SelfChecked::device);
    if (own == all.end()) own = all.insert(own, {device.name, {}});
    extend(own->steps, step);
    ++own->microbatches;
  }

  bool judge_update(const StepRecord& recorded, const StepRecord& replayed) {
    const auto is_as_recorded = [&](const RankRecord& r) {
      return r.after_update == recorded.ranks.front().after_update;
    };
    if (!recorded.shards.empty() && !std::ranges::all_of(replayed.ranks, is_as_recorded))
      return judge_shards(recorded, replayed);
    std::vector<Testimony> testimonies;
    const auto testify = [&](const Seat& seat, const RankRecord& rank, bool from_record) {
      testimonies.push_back({seat, digest_of(rank.after_update), "state " + hex(rank.after_update.state), from_record});
    };
    for (const RankRecord& rank : recorded.ranks) {
      if (had_same_inputs(rank, recorded, replayed))
        testify(ledger_.launch_of(recorded.step).seat(rank.rank), rank, true);
    }
    if (!testimonies.empty()) extend(evidence_.updates, recorded.step);
    for (int member = 0; member < team_->size(); ++member)
      testify(team_->seats()[member], replayed.ranks[member], false);
    GroupPanel panel(workload_, *team_, recorded.step, team_->seats());
    return accept(recorded.step,
                  hear_update(panel, recorded.step, testimonies, [&] { return repeat_through(recorded.step); }));
  }

  /// Only its owner vouches for a shard, so each has a hearing of its own.
  bool judge_shards(const StepRecord& recorded, const StepRecord& replayed) {
    const int64_t step = recorded.step;
    const int64_t count = std::ssize(recorded.shards);
    const auto theirs = team_->gather(workload_.digest_shards(count));
    GroupPanel panel(workload_, *team_, step, team_->seats());
    Judgement all;
    std::optional<std::vector<Digest>> again;
    std::vector<Replica> right = recorded.shards;
    for (int64_t i = 0; i < count; ++i) {
      std::vector<Testimony> testimonies;
      const auto testify = [&](const Seat& seat, const Replica& shard, bool from_record) {
        testimonies.push_back({seat, digest_of(shard), "shard " + hex(digest_of(shard)), from_record});
      };
      const RankRecord& owner = recorded.ranks.at(i);
      if (had_same_inputs(owner, recorded, replayed)) {
        testify(ledger_.launch_of(step).seat(owner.rank), recorded.shards[i], true);
        extend(evidence_.updates, step);
      }
      for (int member = 0; member < team_->size(); ++member) testify(team_->seats()[member], theirs[member][i], false);
      const Judgement one = hear_update(panel, step, testimonies, [&] {
        if (!again) again = repeat_through(step);
        std::vector<Digest> values(team_->size());
        for (int member = 0; member < team_->size(); ++member) {
          if ((*again)[member] == digest_of(replayed.ranks[member].after_update))
            values[member] = digest_of(theirs[member][i]);
        }
        return values;
      });
      if (std::ranges::count(one.findings, false, &Finding::in_replay) > 0) right[i] = {};
      all.findings.insert(all.findings.end(), one.findings.begin(), one.findings.end());
      all.doubt = std::max(all.doubt, one.doubt);
      all.discredited |= one.discredited;
    }
    if (right != recorded.shards && !compare_shards(recorded, replayed, right).names_owners) {
      std::erase_if(all.findings, [](const Finding& f) { return !f.in_replay; });
      all.doubt = "the recorded update is wrong, and not in one shard alone; try triage --live on the run's devices";
    }
    return accept(step, all);
  }

  /// An update overwrites its inputs, so doing one again means going back to the checkpoint. A member whose result
  /// other kernels do not share has not repeated it.
  std::vector<Digest> repeat_through(int64_t last) {
    if (!restore()) return std::vector<Digest>(team_->size());
    std::optional<StepRecord> other;
    for (int64_t step = stretch_.checkpoint + 1; step <= last; ++step) {
      if (step == last) team_->run_checked([&] { other = workload_.second_opinion(step, std::nullopt); });
      take_plain_step(workload_, *team_, step);
    }
    const bool shared = !other || other->ranks.front().after_update == workload_.replica();
    return team_->gather(shared ? digest_of(workload_.replica()) : 0);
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

std::vector<Evidence> replay(Session& session, std::unique_ptr<Group> team, const std::vector<Stretch>& stretches,
                             const std::function<void(int64_t)>& on_step) {
  Replayer replayer(session, std::move(team));
  std::vector<Evidence> evidence;
  for (const Stretch& stretch : stretches) {
    if (replayer.is_benched() || (!evidence.empty() && evidence.back().is_cut_short)) break;
    evidence.push_back(replayer.replay(stretch, on_step));
  }
  return replayer.speaks() ? evidence : std::vector<Evidence>();
}

}  // namespace lockstep
