#include <algorithm>
#include <map>

#include "kernels/support/text.h"
#include "trainer/judge/parts.h"
#include "trainer/workload/vote.h"

namespace lockstep {
namespace {

[[noreturn]] void blame_data(const Witnesses& witnesses, int64_t step, const Execution& one, const Seat& other,
                             bool recorded) {
  throw SharedError(
      Exit::bad_input,
      fmt::format("{}: gives other tokens for step {}, microbatch {} on {} than {}on {}. It has been edited, or "
                  "its copies differ; no device is to blame",
                  witnesses.data_name(), step, one.microbatch, seat_of(witnesses.seats(), one.rank).device.name,
                  recorded ? "the run had " : "", other.device.name));
}

/// The state and working weights that most of the ranks which began rightly have.
std::optional<Replica> inputs_of(const StepRecord& attempt, Digest began) {
  std::vector<Ballot> weights;
  for (const RankRecord& rank : attempt.ranks) {
    if (began_from(rank, began)) weights.push_back({rank.rank, rank.before.weights});
  }
  if (weights.empty()) return std::nullopt;
  const bool are_alike = std::ranges::count(weights, weights[0].value, &Ballot::value) == std::ssize(weights);
  const auto most = are_alike ? weights[0].value : majority(weights, std::ssize(attempt.ranks));
  return most ? std::optional(Replica{began, *most}) : std::nullopt;
}

/// The questions about an attempt's microbatches. Only those who had the same inputs are heard.
class MicrobatchJudge {
 public:
  MicrobatchJudge(Witnesses& witnesses, const Dispute& dispute, const Replica& inputs, Findings& findings)
      : witnesses_(witnesses), dispute_(dispute), now_(dispute.attempt), inputs_(inputs), findings_(findings) {
    for (const Seat& seat : witnesses.seats()) {
      if (had_inputs(now_, seat.rank)) able_.push_back(seat);
    }
  }

  void run() {
    take(now_.microbatches);
    take(now_.rechecks);
    std::vector<Execution> unheard;
    for (const Alarm& alarm : dispute_.suspicions) {
      const auto known = heard_.find(*alarm.microbatch);
      if (known != heard_.end() && known->second.size() == 1 &&
          std::ranges::count(unheard, known->first, &Execution::microbatch) == 0)
        unheard.push_back(*known->second.front());
    }
    if (!unheard.empty()) take(second_tries_ = ask(assign_elsewhere(unheard, able_, able_, false), false));
    findings_.rechecks = second_tries_;
    for (const auto& [microbatch, executions] : heard_) hear(microbatch, executions);
    check_lone_witness();
    // No ruling stands on the answers of only some of those who were asked. The next attempt shows what cut them off.
    if (is_cut_off_) {
      findings_ = {{{.step = now_.step,
                     .site = Site::transport,
                     .guard = Guard::link,
                     .evidence = "the weights kept changing on their way while microbatches were computed again",
                     .in_replay = true}}};
    }
  }

 private:
  std::vector<Execution> ask(const Assignment& tasks, bool locates_overflow) {
    std::vector<Execution> answers = witnesses_.compute(now_.step, tasks, locates_overflow);
    is_cut_off_ |= answers.size() < tasks.size();
    return answers;
  }

  /// A witness with a shard of the weights has no other kernels to bear it out, so alone it convicts only a device that
  /// has failed in this very hearing.
  bool rests_on_too_little(const Ruling& ruling) const {
    return ruling.is_lone && now_.shard_count() > 1 && now_.sharded &&
           std::ranges::any_of(ruling.faults, [&](const Finding& f) {
             return std::ranges::count(ruling.discredited, f.seat->device.name) == 0;
           });
  }

  bool had_inputs(const StepRecord& record, int rank) const {
    return record.computed_from(rank, inputs_.weights) &&
           (&record != &now_ || began_from(record.of_rank(rank), inputs_.state));
  }

  void take(const std::vector<Execution>& executions) {
    for (const Execution& e : executions) {
      if (!had_inputs(now_, e.rank)) continue;
      heard_[e.microbatch].push_back(&e);
      check_tokens(e);
    }
  }

  void check_tokens(const Execution& e) const {
    const Execution& first = *heard_.at(e.microbatch).front();
    if (first.result.tokens != e.result.tokens) blame_data(witnesses_, now_.step, e, seat_of(able_, first.rank), false);
  }

  const Execution* recorded(int microbatch) const {
    return dispute_.recorded != nullptr ? &dispute_.recorded->record.microbatches.at(microbatch) : nullptr;
  }

  static Vote vote_of(const Seat& seat, const Result& result, bool recorded) {
    // An answer to a request has no loss, and may differ in its ops' digests alone.
    const bool is_answer = result.loss == 0 && result.norm == 0;
    const std::string shown = result.out_of_range ? "values out of range"
                              : is_answer         ? hex(fingerprint(result))
                                                  : fmt::format("{} (loss {})", hex(result.digest), result.loss);
    return {seat, recorded && result.out_of_range ? std::nullopt : bits_of(result), shown, recorded,
            result.out_of_range};
  }

  void hear(int microbatch, const std::vector<const Execution*>& executions) {
    const Result& first = executions.front()->result;
    const auto differs = [&](const Execution* e) { return fingerprint(e->result) != fingerprint(first); };
    const Execution* then = recorded(microbatch);
    if (then != nullptr && !had_inputs(dispute_.recorded->record, then->rank))
      findings_.record_is_wrong |= differs(std::exchange(then, nullptr));
    const bool is_disputed =
        (executions.size() > 1 && std::ranges::any_of(executions, differs)) || (then != nullptr && differs(then));
    // One overflow skips the step, so the others change nothing.
    if (!is_disputed && (!first.out_of_range || findings_.overflow || !findings_.doubts.empty())) return;

    std::vector<Vote> votes;
    if (then != nullptr) votes.push_back(vote_of(seat_of(dispute_.recorded->seats, then->rank), then->result, true));
    for (const Execution* e : executions) votes.push_back(vote_of(seat_of(able_, e->rank), e->result, false));
    std::vector<Execution> latest;
    const auto ask_all = [&] {
      latest = compute_everywhere(microbatch, first.out_of_range && !is_disputed);
      std::vector<Vote> more;
      more.reserve(latest.size());
      for (const Execution& e : latest) more.push_back(vote_of(seat_of(able_, e.rank), e.result, false));
      return more;
    };
    // Other kernels take long, and lowering the loss scale is routine.
    const auto examine = [&] {
      return witnesses_.examine(now_.step, is_disputed || now_.loss_scale <= 1 ? latest : std::vector<Execution>());
    };
    // Votes that are there already must not spare the others from being asked: one that errs alike is to be found too.
    append(votes, ask_all());
    Ruling ruling = poll({about(microbatch, first), witnesses_.seats(), votes, ask_all, examine, true});
    if (rests_on_too_little(ruling))
      ruling = {{},
                false,
                {},
                "only one witness is left, and with sharded weights no other kernels can check it",
                ruling.discredited};
    ruling.add_to(findings_);
    if (!ruling.truth) return;
    if (ruling.is_lone && !ruling.faults.empty()) lone_ = ruling.truth->seat;
    if (ruling.truth->out_of_range && !findings_.overflow) {
      findings_.overflow = microbatch;
      findings_.is_self_checked =
          ruling.is_lone && (then == nullptr || same_device(votes.front().seat.device, ruling.truth->seat.device));
    }
  }

  std::vector<Execution> compute_everywhere(int microbatch, bool locates_at_once) {
    constexpr int kMostKeptAlike = 4;
    Assignment tasks;
    for (const Seat& seat : able_) tasks.push_back({microbatch, seat.rank, false});
    std::vector<Execution> results = ask(tasks, locates_at_once);
    const auto is_vague = [](const Execution& e) { return !bits_of(e.result); };
    tasks.clear();
    for (const Execution& e : results) {
      if (is_vague(e)) tasks.push_back({microbatch, e.rank, false});
    }
    if (!tasks.empty()) append(results, ask(tasks, true));
    std::map<std::optional<Digest>, int> kept;
    for (const Execution& e : results) {
      check_tokens(e);
      if (++kept[bits_of(e.result)] <= kMostKeptAlike) findings_.rechecks.push_back(e);
    }
    return results;
  }

  /// A failed product knows its op, so it goes before the other guards.
  Finding about(int microbatch, const Result& first) const {
    Finding finding{.step = now_.step,
                    .microbatch = microbatch,
                    .guard = dispute_.recorded != nullptr ? Guard::replay
                             : first.out_of_range         ? Guard::range
                                                          : Guard::shadow};
    bool has_cause = first.out_of_range ||
                     heard_.at(microbatch).size() >
                         1 + static_cast<size_t>(std::ranges::count(second_tries_, microbatch, &Execution::microbatch));
    for (const Alarm& alarm : dispute_.suspicions) {
      if (alarm.microbatch != microbatch || (std::exchange(has_cause, true) && alarm.op.empty())) continue;
      finding.guard = alarm.guard;
      finding.op = alarm.op;
    }
    return finding;
  }

  /// The other devices' microbatches are its controls. One that finds several devices wrong is more likely wrong
  /// itself.
  void check_lone_witness() {
    if (!lone_) return;
    const bool has_record = dispute_.recorded != nullptr;
    const StepRecord& claims = has_record ? dispute_.recorded->record : now_;
    Assignment tasks;
    for (const Execution& e : claims.microbatches) {
      if (had_inputs(claims, e.rank)) tasks.push_back({e.microbatch, lone_->rank, false});
    }
    std::vector<Finding> contradicted = findings_.faults;
    bool repeats = true;
    for (const Execution& control : ask(tasks, false)) {
      const Execution& claim = claims.microbatches[control.microbatch];
      for (const Execution* own : heard_[control.microbatch])
        repeats &= own->rank != control.rank || fingerprint(own->result) == fingerprint(control.result);
      if (claim.result.tokens != control.result.tokens || fingerprint(claim.result) == fingerprint(control.result))
        continue;
      contradicted.push_back({.seat = seat_of(has_record ? dispute_.recorded->seats : able_, claim.rank)});
    }
    if (repeats && count_culprits(contradicted) <= 1) return;
    std::erase_if(findings_.faults, [](const Finding& f) { return f.lone_witness; });
    findings_.discredited.push_back(lone_->device.name);
    findings_.doubts.push_back(
        !repeats ? lone_->device.name + " does not get the same result twice"
                 : fmt::format("{} disagrees with {} devices at once, and no second device bears it out",
                               lone_->device.name, count_culprits(contradicted)));
  }

  Witnesses& witnesses_;
  const Dispute& dispute_;
  const StepRecord& now_;
  Replica inputs_;
  Findings& findings_;
  std::vector<Seat> able_;
  std::vector<Execution> second_tries_;
  std::map<int, std::vector<const Execution*>> heard_;
  std::optional<Seat> lone_;
  bool is_cut_off_ = false;
};

}  // namespace

void require_same_tokens(const Witnesses& witnesses, const StepRecord& attempt, const RecordedStep& recorded) {
  for (const auto* executions : {&attempt.microbatches, &attempt.rechecks}) {
    for (const Execution& e : *executions) {
      const Execution& then = recorded.record.microbatches.at(e.microbatch);
      if (e.result.tokens != then.result.tokens)
        blame_data(witnesses, attempt.step, e, seat_of(recorded.seats, then.rank), true);
    }
  }
}

void judge_microbatches(Witnesses& witnesses, const Dispute& dispute, Findings& findings) {
  if (const auto inputs = inputs_of(dispute.attempt, dispute.began))
    MicrobatchJudge(witnesses, dispute, *inputs, findings).run();
}

}  // namespace lockstep
