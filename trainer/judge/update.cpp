#include <algorithm>
#include <bit>

#include "kernels/support/text.h"
#include "trainer/guards/shards.h"
#include "trainer/judge/parts.h"

namespace lockstep {
namespace {

/// The question of what an update gives, between the witnesses' replicas and the earlier accounts of it.
class UpdateJudge {
 public:
  UpdateJudge(Witnesses& witnesses, const Dispute& dispute, Findings& findings)
      : witnesses_(witnesses),
        dispute_(dispute),
        now_(completed(dispute.attempt, *dispute.update, 0, 0)),
        findings_(findings) {
    if (dispute.recorded != nullptr && dispute.recorded->record.committed)
      accounts_.push_back({dispute.recorded->record, dispute.recorded->seats, true});
    if (dispute.earlier != nullptr) accounts_.push_back({*dispute.earlier, witnesses.seats(), false});
  }

  void run() {
    const Replica& first = now_.ranks.front().after_update;
    const auto is_as_now = [&](const RankRecord& r) { return r.after_update == first; };
    const bool agrees =
        std::ranges::all_of(now_.ranks, is_as_now) && std::ranges::all_of(accounts_, [&](const Account& a) {
          return std::ranges::all_of(a.record.ranks, is_as_now);
        });
    if (agrees || now_.update_check == UpdateCheck::failed || (accounts_.empty() && !dispute_.redo))
      return check_exactly();
    // With shards, most members have only adopted what two of them computed.
    findings_.needs_redo = !now_.shards.empty() && !now_.skipped && dispute_.earlier == nullptr;
    if (!findings_.needs_redo) conclude(hold_poll());
  }

 private:
  struct Account {
    const StepRecord& record;
    const std::vector<Seat>& seats;
    bool is_recorded;
  };

  Ruling hold_poll() const {
    std::vector<Vote> votes;
    bool is_opposed = false;
    for (const Account& account : accounts_) {
      for (const RankRecord& rank : account.record.ranks) {
        if (!had_inputs(account.record, rank)) continue;
        is_opposed = true;
        if (account.record.shards.empty()) votes.push_back(vote_of(account.seats, rank, account.is_recorded));
      }
    }
    const size_t first_own = votes.size();
    for (const RankRecord& rank : now_.ranks) votes.push_back(vote_of(witnesses_.seats(), rank, false));
    const auto ask_all = [&] {
      std::vector<Vote> again;
      for (const Digest value : dispute_.redo ? dispute_.redo() : std::vector<Digest>()) {
        const Vote& before = votes[first_own + again.size()];
        again.push_back({before.seat, value,
                         value == before.value ? before.shown : "another state, with the same or other kernels"});
      }
      return again;
    };
    // A witness that alone redoes an update which no recorded rank had the inputs for contradicts nobody.
    if (now_.ranks.size() == 1 && !is_opposed) return {votes.front(), false, {}, {}, {}};
    const std::function<std::vector<std::string>()> examine = [&] { return witnesses_.examine(now_.step, {}); };
    return poll({about(), witnesses_.seats(), votes, ask_all, dispute_.redo ? examine : nullptr});
  }

  void conclude(const Ruling& ruling) {
    const auto right = std::ranges::find_if(now_.ranks, [&](const RankRecord& r) {
      return ruling.truth && digest_of(r.after_update) == ruling.truth->value;
    });
    if (!ruling.truth && ruling.faults.empty() && !dispute_.redo) {
      findings_.needs_redo = true;
      if (std::ranges::any_of(check_update(now_), [](const Alarm& alarm) { return !alarm.rank; })) check_exactly();
      return;
    }
    ruling.add_to(findings_);
    if (right == now_.ranks.end()) return;
    findings_.truth = right->after_update;
    for (const Account& account : accounts_) judge_shards(account, *right, ruling);
    if (ruling.is_lone && count_culprits(findings_.faults) > 1) {
      findings_.faults.clear();
      findings_.discredited.push_back(ruling.truth->seat.device.name);
      findings_.doubts.push_back(ruling.truth->seat.device.name +
                                 " disagrees with several devices at once, and no second device bears it out");
    }
    if (accounts_.empty() || !accounts_.front().is_recorded) return;
    const StepRecord& then = accounts_.front().record;
    findings_.record_is_wrong = then.state != right->after_update.state ||
                                std::ranges::count(then.ranks, right->after_update, &RankRecord::after_update) == 0;
  }

  Finding about() const {
    return {
        .step = now_.step, .site = Site::update, .guard = dispute_.recorded != nullptr ? Guard::replay : Guard::update};
  }

  static Vote vote_of(const std::vector<Seat>& seats, const RankRecord& rank, bool recorded) {
    return {seat_of(seats, rank.rank), digest_of(rank.after_update),
            fmt::format("state {} with weights {}", hex(rank.after_update.state), hex(rank.after_update.weights)),
            recorded};
  }

  bool had_inputs(const StepRecord& record, const RankRecord& rank) const {
    const RankRecord& own = now_.ranks.front();
    // A skipped step's sum is not applied, and need not be the same on every machine.
    return rank.after_compute == own.after_compute && record.skipped == now_.skipped &&
           (now_.skipped || rank.sum == own.sum);
  }

  /// With nothing to compare but the replicas of this attempt.
  void check_exactly() {
    for (const Alarm& alarm : check_update(now_)) {
      findings_.faults.push_back(to_finding(alarm, now_.step, witnesses_.seats()));
      findings_.faults.back().in_replay = true;
      findings_.needs_redo |= !alarm.rank;
    }
    const auto is_unaccused = [&](const RankRecord& rank) {
      return began_from(rank, dispute_.began) && std::ranges::none_of(findings_.faults, [&](const Finding& f) {
               return !f.seat || f.seat->rank == rank.rank;
             });
    };
    if (const auto right = std::ranges::find_if(now_.ranks, is_unaccused); right != now_.ranks.end())
      findings_.truth = right->after_update;
  }

  /// The shards of `then` as `witness` has them now, with those that it shares its state with.
  std::vector<Replica> shards_beside(const RankRecord& witness, const StepRecord& then) const {
    const auto state_of = [&](size_t member) -> size_t {
      return now_.sharded ? now_.sharded->seat(member).group : now_.shards.empty() ? member : 0;
    };
    // Those that were voted on are better evidence than what their owners' memory has made of them since.
    const int64_t count = now_.shard_count();
    if (count == then.shard_count() && now_.sharded.has_value() == then.sharded.has_value()) {
      const auto first = now_.shards.begin() + count * static_cast<int64_t>(state_of(&witness - now_.ranks.data()));
      return {first, first + count};
    }
    const auto held = witnesses_.digest_shards(then);
    std::vector<Replica> shards(held.front().size());
    for (size_t member = 0; member < held.size(); ++member) {
      if (state_of(member) != state_of(&witness - now_.ranks.data())) continue;
      for (size_t i = 0; i < shards.size(); ++i) shards[i] += held[member][i];
    }
    return shards;
  }

  /// Only its owner vouches for a shard, and for the weights that it gathered.
  void judge_shards(const Account& account, const RankRecord& witness, const Ruling& ruling) {
    const StepRecord& then = account.record;
    if (then.shards.empty()) return;
    const std::vector<Replica> right = shards_beside(witness, then);
    const std::vector<Replica> recorded_totals = group_totals(then);
    Replica total;
    for (const Replica& shard : right) total += shard;
    std::vector<Finding> faults;
    for (size_t i = 0; i < then.ranks.size(); ++i) {
      const RankRecord& rank = then.ranks[i];
      const size_t position = then.sharded ? then.sharded->seat(i).position : i;
      const Replica own = position < right.size() ? right[position] : Replica();
      const bool has_wrong_view = recorded_totals[i] == total && then.update_check != UpdateCheck::failed &&
                                  rank.after_update != witness.after_update;
      if (!had_inputs(then, rank) || (then.shards[i] == own && !has_wrong_view)) continue;
      Finding& fault = faults.emplace_back(about());
      fault.seat = seat_of(account.seats, rank.rank);
      fault.in_replay = !account.is_recorded;
      fault.lone_witness = ruling.is_lone;
      fault.evidence =
          fmt::format("its {} was {}; the devices that redo the step get {}", has_wrong_view ? "replica" : "shard",
                      hex(digest_of(has_wrong_view ? rank.after_update : then.shards[i])),
                      hex(digest_of(has_wrong_view ? witness.after_update : own)));
      for (const RankRecord& other : now_.ranks) {
        const Device& device = seat_of(witnesses_.seats(), other.rank).device;
        if (other.after_update == witness.after_update && (ruling.is_lone || !same_device(device, fault.seat->device)))
          fault.add_witness(device.name);
      }
    }
    // The spans' digests must add up to what was voted on. Owners that were given another norm are not to blame.
    const auto leads_to_state = [&](const Replica& recorded) {
      return then.state - recorded.state == witness.after_update.state - total.state;
    };
    const bool adds_up = total.weights == witness.after_update.weights &&
                         (std::ranges::any_of(recorded_totals, leads_to_state) || !account.is_recorded);
    if (adds_up && std::bit_cast<Digest>(then.grad_norm) == std::bit_cast<Digest>(now_.grad_norm) &&
        (!then.sharded || then.sharded->has_one_norm()))
      return append(findings_.faults, faults);
    if (!faults.empty())
      findings_.doubts.emplace_back(
          "the recorded update is wrong, and no one shard explains it; try triage --live on the run's devices");
  }

  Witnesses& witnesses_;
  const Dispute& dispute_;
  StepRecord now_;
  Findings& findings_;
  std::vector<Account> accounts_;
};

}  // namespace

void judge_update(Witnesses& witnesses, const Dispute& dispute, Findings& findings) {
  UpdateJudge(witnesses, dispute, findings).run();
}

}  // namespace lockstep
