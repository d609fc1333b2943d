#include "trainer/run/loop.h"

#include <algorithm>

#include "trainer/guards/overflow.h"
#include "trainer/guards/probes.h"
#include "trainer/guards/statistics.h"
#include "trainer/healing/healer.h"
#include "trainer/judge/first_state.h"
#include "trainer/judge/judge.h"
#include "trainer/judge/verdict.h"
#include "trainer/monitor/progress.h"
#include "trainer/run/interrupts.h"
#include "trainer/run/validation.h"
#include "trainer/step/optimizer.h"

namespace lockstep {
namespace {

std::vector<std::string> tensor_names(const Layout& layout) {
  std::vector<std::string> names;
  for (const Parameter& parameter : layout.parameters()) names.push_back(parameter.name());
  return names;
}

using Work = Situation::Work;

class Loop {
 public:
  Loop(RunPlan& plan, Team& team, Stepper& stepper)
      : plan_(plan),
        config_(plan.config),
        heals_(config_.guard.action == GuardAction::heal),
        team_(team),
        stepper_(stepper),
        checkpointer_(plan, team, stepper, position_),
        healer_(plan, team, position_, checkpointer_),
        statistics_(config_.guard, tensor_names(stepper.layout())),
        probes_(config_, stepper.backend()),
        progress_(config_, plan.last_step()) {}

  std::optional<TrainResult> run() {
    take_up();
    try {
      // A fault in the last validation may send the run back.
      do {
        while (team_.has_self() && has_steps_left()) take_step();
        if (team_.has_self()) checkpointer_.store();
      } while (team_.has_self() && position_.goes_on() && !validate());
    } catch (const SharedError& error) {
      // Bad data leaves the state as it was.
      if (error.exit() == Exit::bad_input) finish();
      throw;
    }
    if (!team_.has_self()) return std::nullopt;
    finish();
    if (position_.goes_on() && position_.recorded_until > position_.result.step) {
      team_.console().say("note: the run still has its steps up to {}; only rewind sets steps aside",
                          position_.recorded_until);
    }
    TrainResult result = healer_.conclude(position_.result);
    result.taken_on_trust = taken_on_trust(config_, plan_.has_parent, result.verified, result.step);
    return team_.is_writer() ? std::optional(result) : std::nullopt;
  }

 private:
  bool has_steps_left() const { return position_.result.step < plan_.last_step() && position_.goes_on(); }

  void take_step() {
    const Stopwatch watch;
    const std::optional<StepRecord> record = advance();
    if (!team_.has_self()) return;
    checkpointer_.earn(watch.seconds());
    if (record) checkpointer_.store_if_due();
    step_seconds_ = watch.seconds();
    heed_interrupts();
    progress_.spend(watch.seconds(), position_.result.step);
    if (!record) return;
    progress_.report(*record, position_.audit_until, std::ssize(healer_.incidents().findings()), team_.console());
    const int64_t every = config_.train.validate_every;
    if (every > 0 && record->step % every == 0 && has_steps_left() && !position_.is_auditing(record->step)) validate();
  }

  void take_up() {
    if (!plan_.is_new) team_.write([](RunWriter& writer) { writer.tidy_folder(); });
    const Start start = team_.load(stepper_, [&](RunWriter& writer, bool verifies) {
      return plan_.is_new ? writer.first_start(verifies) : writer.go_back(plan_.last_step(), verifies);
    });
    if (plan_.is_new) check_first_state(start.state.value());
    begin_at(team_.ask(
        [&](RunWriter& writer) { return plan_.is_new ? writer.begin_run(start) : writer.resume_run(start); }));
    // No replay can cross from one class to another, so the state between them must stay.
    if (plan_.changes_class) checkpointer_.pin(position_.result.step);
    healer_.recall();
    checkpointer_.store();
    if (heals_ && healer_.owes_audit() && healer_.can_audit()) start_audit();
  }

  /// Every launch that begins or goes back there does this once, so no step is verified before state 0 is.
  void check_first_state(Digest digest) {
    if (plan_.has_parent || !config_.model_from.empty() || std::exchange(has_checked_first_state_, true)) return;
    if (const auto doubt = doubt_first_state(config_, team_.group(), digest, team_.console())) {
      throw SharedError(Exit::inconclusive,
                        fmt::format("{}: {}. A host miscomputes: run lockstep scan --device cpu, and {}",
                                    plan_.folder.root().string(), *doubt,
                                    plan_.is_new ? "launch again; nothing was written"
                                                 : "train into a new folder if sound hosts say this too"));
    }
  }

  void begin_at(const Start& start) {
    if (start.step == 0) check_first_state(start.state.value());
    position_.result.step = start.step;
    position_.result.state = start.state.value();
    position_.result.train_loss = start.loss;
    position_.result.verified = start.verified;
    position_.result.skipped_steps = start.skipped_steps;
    position_.skips_in_a_row = start.skips_in_a_row;
    position_.first_step = start.first_step;
    position_.chain = start.chain;
    position_.recorded_until = start.recorded_until;
    checkpointer_.forget_stored();
    statistics_ = {config_.guard, tensor_names(stepper_.layout())};
    position_.set_all_holders(team_.group());
  }

  void go_back(int64_t step) {
    checkpointer_.settle();
    begin_at(team_.load(stepper_, [&](RunWriter& writer, bool verifies) { return writer.go_back(step, verifies); }));
  }

  /// Returns whether it went back for that. It need not if a redo under way lies before the audit's start.
  bool start_audit(bool takes_all_unverified = false) {
    checkpointer_.settle();
    const auto start = team_.ask([&](RunWriter& writer) { return writer.audit_start(takes_all_unverified); });
    if (!start || *start >= plan_.last_step()) return false;
    position_.audit_until = position_.furthest_step();
    team_.console().say("audit: replaying {} with each microbatch on another device",
                        describe({StepRange{*start + 1, position_.audit_until}}));
    if (*start >= position_.result.step) return false;
    go_back(*start);
    return true;
  }

  void roll_back(int64_t step) {
    const std::string message =
        fmt::format("step {} is not as the ledger has it; rolling back {} and going on from step {}", step + 1,
                    counted(position_.recorded_until - step, "step"), step);
    team_.console().say("{}", message);
    checkpointer_.settle();
    team_.write([&](RunWriter& writer) { writer.roll_back_to(step); });
    healer_.incidents().tell("rollback", step, message);
    position_.recorded_until = step;
    position_.result.verified = std::min(position_.result.verified, step);
    has_just_audited_ = position_.is_auditing(step + 1);
    position_.result.validation_loss.reset();
    position_.result.is_validation_verified = false;
    has_audited_divergence_ = false;
    unsettled_.reset();
    position_.audit_until = 0;
  }

  Situation situation(Work work, int64_t step) const {
    return {.action = config_.guard.action,
            .work = work,
            .members = team_.group().size(),
            .failed_sums = failed_sums_,
            .is_redo = unsettled_ && unsettled_->step == step,
            .had_audit = has_just_audited_ || position_.is_auditing(step)};
  }

  /// Records the findings about `step`, and does what follows. Returns whether the run's state was left alone.
  bool recover(int64_t step, const Findings& findings, Situation now) {
    if (findings.is_quiet() && !findings.needs_redo) return true;
    healer_.take_note(step, findings);
    if (calls_for_retraction(findings))
      position_.result.verified = std::min(position_.result.verified, position_.first_step);
    now.had_audit |= std::exchange(has_just_audited_, false);
    if (heals_) now.quarantined = healer_.incidents().quarantine_repeaters();
    const Recovery recovery = plan_recovery(findings, now);
    if (recovery.stop) position_.stop(exit_for(verdict_of(findings.faults, true)), step, *recovery.stop);
    if (!recovery.evict.empty()) evict(recovery.evict);
    if (!heals_ || !team_.has_self() || !position_.goes_on()) return true;
    healer_.watch_suspects();
    if (recovery.audits && start_audit()) return false;
    const bool is_repaired = team_.repair(stepper_, position_.holders, position_.result.state);
    is_repaired ? position_.set_all_holders(team_.group()) : go_back(position_.result.step);
    return is_repaired;
  }

  void evict(const std::vector<int>& ranks) {
    const int64_t step = position_.result.step + 1;
    // What a member alone holds is dealt anew from a checkpoint.
    const bool loses_state = stepper_.partition().needs_every_member();
    if (loses_state) checkpointer_.store();
    checkpointer_.settle();
    if (!team_.evict(ranks))
      return position_.stop(Exit::interrupted, step,
                            "only the quarantined rank sees the run's folder; launch again without it");
    if (!team_.has_self()) return;
    unsettled_.reset();
    std::erase_if(position_.holders, [&](int rank) { return loses_state || std::ranges::count(ranks, rank) > 0; });
    if (const auto reason = healer_.replace(ranks)) position_.stop(Exit::interrupted, step, *reason);
  }

  /// Keeps the record as evidence, and not as part of the run.
  std::nullopt_t abandon(const StepRecord& record, Findings findings, const Situation& now) {
    if (findings.record_is_wrong) roll_back(record.step - 1);
    if (record.step > position_.recorded_until && !findings.record_is_wrong)
      team_.write([&](RunWriter& writer) { writer.append_discarded(record); });
    if (heals_ && findings.needs_redo && !now.is_redo) {
      team_.console().say("alarm: step {}: the updates differ, with no majority; redoing it from a checkpoint",
                          record.step);
      unsettled_ = record;
      // Unless it failed between the shards, doing it again will say whose fault it was.
      if (record.update_check != UpdateCheck::failed)
        std::erase_if(findings.faults, [](const Finding& f) { return !f.seat; });
    }
    recover(record.step, findings, now);
    return std::nullopt;
  }

  /// Returns whether it was asked to stop. After the last step that only cuts the validation short.
  bool heed_interrupts() {
    std::optional<double> left = plan_.request.time_limit_seconds;
    if (left) *left -= plan_.request.age.seconds();
    const Interrupt asked = gather_interrupts(team_.group(), left, step_seconds_);
    if (!asked.reason_to_stop.empty() && position_.result.step < plan_.last_step())
      position_.stop(Exit::interrupted, position_.result.step + 1, asked.reason_to_stop);
    if (asked.wants_checkpoint) {
      team_.console().say("step {}: checkpointing on SIGUSR1", position_.result.step);
      checkpointer_.store();
    }
    return !asked.reason_to_stop.empty();
  }

  void finish() {
    checkpointer_.store();
    checkpointer_.settle();
    team_.write([](RunWriter& writer) { writer.sync_with_index(); });
    position_.result.tokens_per_second = progress_.tokens_per_second();
    position_.result.probes = probes_.count();
    position_.result.probe_seconds = probes_.seconds();
    position_.result.postponed_checkpoints = checkpointer_.postponed();
  }

  AttemptOptions options_for(int64_t step, bool is_recorded) {
    using enum AttemptOptions::Shards;
    return {.guards = true,
            .op_digests = !is_recorded && checkpointer_.schedule().is_hyper(step) && config_.ledger_tensors,
            .shards = unsettled_ && unsettled_->step == step                        ? by_all
                      : is_recorded || is_sampled(step, healer_.shadow_share(step)) ? twice
                                                                                    : unchecked,
            .reader = is_recorded ? std::nullopt : std::optional(team_.writer_index())};
  }

  /// Makes one attempt, and returns its record if the run now stands on that step.
  std::optional<StepRecord> advance() {
    const int64_t step = position_.result.step + 1;
    const Digest began = position_.result.state;
    std::optional<RecordedStep> recorded;
    if (step <= position_.recorded_until)
      recorded = team_.ask([&](RunWriter& writer) { return writer.recorded(step); });
    // A run that does not heal holds no hearing against its ledger.
    const RecordedStep* audited = recorded && heals_ ? &*recorded : nullptr;
    GroupWitnesses witnesses(stepper_, team_.group());

    StepRecord attempt =
        stepper_.attempt(team_.group(), step, healer_.assign(step, audited), options_for(step, recorded.has_value()));
    // The ledger is a better guard for a step that it holds than any statistic.
    Dispute dispute{attempt, began, audited,
                    !recorded && team_.is_writer() ? raise_alarms(attempt) : std::vector<Alarm>()};
    std::optional<Update> early_update;
    if (!recorded) {
      if (is_calm(dispute)) {
        early_update = stepper_.commit(team_.group(), attempt, team_.writer_index());
        if (auto record = enter_if_calm(attempt, *early_update))
          return probe(*record) && team_.has_self() ? record : std::nullopt;
      }
      // Only now do the others hear more than a summary.
      std::tie(attempt, dispute.suspicions, early_update) =
          team_.group().share(std::tuple{attempt, dispute.suspicions, early_update}, team_.writer_index());
    }
    find_holders(attempt, [&](const RankRecord& rank) { return began_from(rank, began); });
    if (recorded && !heals_) require_same_tokens(witnesses, attempt, *recorded);
    const Findings before = early_update ? Findings() : explained(judge_step(witnesses, dispute), audited);
    failed_sums_ = std::ranges::any_of(before.faults, [](const Finding& f) { return !f.seat && f.in_replay; })
                       ? failed_sums_ + 1
                       : 0;
    if (const Situation now = situation(Work::attempt, step); !plan_recovery(before, now).keeps_step)
      return abandon(with_rechecks(attempt, before.rechecks), before, now);

    const Update update = early_update ? *early_update : stepper_.commit(team_.group(), attempt);
    position_.holders.clear();
    const Situation now = situation(Work::update, step);
    dispute.update = &update;
    dispute.earlier = now.is_redo ? &*unsettled_ : nullptr;
    Findings after = explained(judge_step(witnesses, dispute), audited);
    const Digest state = heals_ && after.truth ? after.truth->state : agreed_state(attempt, update, began);
    StepRecord record = completed(with_rechecks(std::move(attempt), before.rechecks), update, state, position_.chain);
    if (recorded && !heals_) compare_with(recorded->record, record, !before.faults.empty(), after);
    if (!plan_recovery(after, now).keeps_step) return abandon(record, after, now);
    if (now.is_redo) unsettled_.reset();
    if (!enter(record, after, recorded ? &*recorded : nullptr, before.is_self_checked)) {
      if (recover(step, after, now) && after.is_quiet()) go_back(step - 1);
      return std::nullopt;
    }

    if (before.is_quiet()) {
      log_anomalies(record, dispute.suspicions);
      if (team_.is_writer()) statistics_.learn(record, stepper_.readings());
    }
    recover(step, before, now);
    bool stands = recover(step, after, now) && team_.has_self();
    has_just_audited_ = false;
    if (stands && before.overflow && !is_routine_overflow(record.loss_scale)) stands = weigh_overflow(record, before);
    if (stands && !recorded && after.is_quiet()) stands = probe(record);
    return stands && team_.has_self() ? std::optional(std::move(record)) : std::nullopt;
  }

  /// Whether the writer, which alone has the record, finds nothing in it for the judge.
  bool is_calm(const Dispute& dispute) const {
    const bool is_redo = unsettled_ && unsettled_->step == dispute.attempt.step;
    return team_.group().any(team_.is_writer() && !is_redo && dispute.suspicions.empty() &&
                             is_beyond_dispute(dispute.attempt, dispute.began));
  }

  /// Makes the step part of the run if the writer finds nothing in its update either. The others then get a record that
  /// has only its totals.
  std::optional<StepRecord> enter_if_calm(const StepRecord& attempt, const Update& update) {
    StepRecord record =
        team_.is_writer() ? completed(attempt, update, update.replicas.front().state, position_.chain) : attempt;
    using Summary = std::optional<std::tuple<Digest, Digest, bool>>;
    const Summary summary = team_.ask([&](RunWriter& writer) -> Summary {
      if (!is_beyond_dispute(record)) return std::nullopt;
      writer.append_step(record);
      statistics_.learn(record, stepper_.readings());
      return {{record.state, record.chain, record.is_verified()}};
    });
    if (!summary) return std::nullopt;
    bool is_verified = false;
    std::tie(record.state, record.chain, is_verified) = *summary;
    position_.set_all_holders(team_.group());
    move_to(record, is_verified);
    failed_sums_ = 0;
    has_just_audited_ = false;
    return record;
  }

  static StepRecord with_rechecks(StepRecord attempt, const std::vector<Execution>& more) {
    append(attempt.rechecks, more);
    return attempt;
  }

  /// A device that fails a known answer may have failed its real work too.
  bool probe(const StepRecord& record) {
    if (!position_.goes_on()) return true;
    Findings findings{probes_.after(record, team_.group())};
    for (Finding& fault : findings.faults) fault.in_replay = true;
    return recover(record.step, findings, situation(Work::after_step, record.step + 1));
  }

  std::vector<Alarm> raise_alarms(const StepRecord& record) const {
    std::vector<Alarm> alarms;
    for (const Reading& reading : stepper_.readings()) {
      if (reading.failure.empty()) continue;
      alarms.push_back({Guard::abft,
                        record.microbatches[reading.microbatch].rank,
                        reading.microbatch,
                        reading.failed_product + ": " + reading.failure,
                        {},
                        reading.failed_product});
    }
    append(alarms, statistics_.check(record, stepper_.readings()));
    return alarms;
  }

  template <class Holds>
  void find_holders(const StepRecord& record, const Holds& holds) {
    position_.holders.clear();
    for (const RankRecord& rank : record.ranks) {
      if (holds(rank)) position_.holders.push_back(rank.rank);
    }
  }

  void compare_with(const StepRecord& recorded, const StepRecord& record, bool troubled, Findings& findings) const {
    if (config_.guard.action == GuardAction::record) {
      // The record of a step must show the replicas that the run goes on with.
      findings.record_is_wrong = recorded.chain != record.chain || troubled || !findings.faults.empty();
    } else if (recorded.chain != record.chain) {
      findings.doubts.push_back(
          fmt::format("step {} came out differently from the ledger, so a device is faulty, in this launch or in the "
                      "one that recorded it",
                      record.step));
    }
  }

  /// Makes a committed step part of the run, unless its replicas cannot be repaired.
  bool enter(const StepRecord& record, const Findings& findings, const RecordedStep* recorded, bool is_self_checked) {
    const bool has_truth = findings.truth && findings.truth->state == record.state;
    find_holders(record, [&](const RankRecord& rank) {
      return has_truth ? rank.after_update == *findings.truth : rank.after_update.state == record.state;
    });
    if (findings.record_is_wrong) roll_back(record.step - 1);
    const bool is_new = record.step > position_.recorded_until;
    std::optional<StepRecord> repaired;
    if (heals_ && position_.holders.size() < record.ranks.size()) {
      // The evidence is kept apart, and the run's own record has the replicas as they are after their repair.
      if (is_new) team_.write([&](RunWriter& writer) { writer.append_discarded(record); });
      if (!team_.repair(stepper_, std::exchange(position_.holders, {}), record.state)) return false;
      position_.set_all_holders(team_.group());
      repaired = completed(record, {team_.group().gather(stepper_.replica()), record.update_check, record.shards},
                           record.state, position_.chain);
    }
    const StepRecord& kept = repaired ? *repaired : record;
    const auto mark = is_new || !heals_ ? std::nullopt : healer_.audit_mark(*recorded, kept, is_self_checked);
    team_.write([&](RunWriter& writer) {
      if (is_new) writer.append_step(kept);
      if (mark) writer.append(AuditMark{*mark, record.step});
    });
    move_to(record, is_new ? kept.is_verified() : mark == AuditMark::Kind::verified);
    return true;
  }

  void move_to(const StepRecord& record, bool is_verified) {
    if (position_.result.verified == position_.result.step && is_verified) ++position_.result.verified;
    if (record.step == position_.audit_until)
      team_.console().say("audit: every step up to {} is as recorded", position_.audit_until);
    position_.result.step = record.step;
    position_.result.state = record.state;
    position_.result.train_loss = record.loss;
    position_.result.skipped_steps += record.skipped ? 1 : 0;
    position_.skips_in_a_row =
        record.skipped && !is_routine_overflow(record.loss_scale) ? position_.skips_in_a_row + 1 : 0;
    position_.chain = record.chain;
  }

  /// What other devices have reproduced is the batch's doing or the model's.
  void log_anomalies(const StepRecord& record, const std::vector<Alarm>& alarms) {
    if (alarms.empty()) return;
    const Alarm& first = alarms.front();
    ++position_.result.statistical_alarms;
    if (std::ranges::count(alarms, Guard::loss_spike, &Alarm::guard) > 0) checkpointer_.schedule().notice_trouble();
    team_.console().say("note: step {}, microbatch {}: {}; recomputing gives the same bits", record.step,
                        *first.microbatch, first.evidence);
    const Value facts =
        Value::map({{"guard", name_of(first.guard)}, {"microbatch", first.microbatch}, {"evidence", first.evidence}});
    team_.write([&](RunWriter& writer) { writer.append(Note{record.step, Note::Kind::anomaly, facts}); });
  }

  /// Stops a run that has diverged, once an audit has shown that no fault led there. Returns whether it still stands
  /// there.
  bool weigh_overflow(const StepRecord& record, const Findings& findings) {
    checkpointer_.schedule().notice_trouble();
    if (position_.skips_in_a_row == 1) checkpointer_.pin(record.step - 1);
    const char* where = findings.is_self_checked ? "on the one device that can compute it, which passes its self-test"
                                                 : "wherever it is computed";
    team_.console().say("step {}: skipped; a gradient is out of range {}", record.step, where);
    if (position_.skips_in_a_row < config_.guard.max_skips || config_.guard.action == GuardAction::record ||
        position_.audit_until > record.step)
      return true;
    if (heals_ && !std::exchange(has_audited_divergence_, true) && start_audit(true)) return false;
    std::string cause;
    if (stepper_.ops().sharding.gathers() || team_.is_writer())
      cause = explain_overflow(stepper_, record.step, *findings.overflow);
    // Tensor-core math has no other kernels, and a device that repeats itself proves nothing about the model.
    const bool is_open = findings.is_self_checked && config_.train.math == Math::tensor_core;
    position_.stop(exit_for(verdict_of({}, is_open, true)), record.step,
                   fmt::format("{} in a row left the gradient's range {}. In the last, {}. {}",
                               counted(position_.skips_in_a_row, "step"), where, cause,
                               is_open ? "Only a second device can show that this is the model's doing"
                               : position_.result.verified < record.step
                                   ? "Unless triage finds that an earlier fault led there, the cause is the model, the "
                                     "data or the learning rate"
                                   : "The cause is the model, the data or the learning rate"));
    return true;
  }

  /// Returns false if it found a fault that was then healed, so that it has no result.
  bool validate() {
    const Split& split = plan_.data->validation();
    const int64_t step = position_.result.step;
    stepper_.backend().announce(-1, {});
    if (split.predictions() == 0 || position_.holders.empty()) return true;
    Validation validation =
        score_split(config_, stepper_, split, team_.group(), position_.holders, step,
                    healer_.incidents().has_suspect() ? 1 : config_.guard.shadow, [&] { return heed_interrupts(); });
    const bool stands = recover(step, validation.findings, situation(Work::after_step, step + 1));
    if (!stands || !team_.has_self()) return false;
    position_.result.validation_loss = validation.loss;
    position_.result.is_validation_verified = validation.is_verified;
    if (!validation.loss) {
      team_.console().say("step {}: the validation was cut short; lockstep eval makes up for it", step);
      return !heals_ || validation.findings.is_quiet();
    }
    team_.console().say("step {}: validation loss {:.4f} over {}", step, *validation.loss,
                        counted(split.predictions(), "token"));
    team_.write([&](RunWriter& writer) { writer.append_validation(step, *validation.loss); });
    return true;
  }

  RunPlan& plan_;
  const Config& config_;
  bool heals_;
  Team& team_;
  Stepper& stepper_;
  RunPosition position_;
  Checkpointer checkpointer_;
  Healer healer_;
  Statistics statistics_;
  Probes probes_;
  Progress progress_;
  bool has_checked_first_state_ = false;
  int failed_sums_ = 0;
  /// An update that the judge could not settle, until its step has been done again.
  std::optional<StepRecord> unsettled_;
  /// A rollback has ended an audit. The fault that it found starts no second one.
  bool has_just_audited_ = false;
  /// The steps that led to a divergence have been audited, and nothing was found.
  bool has_audited_divergence_ = false;
  double step_seconds_ = 0;
};

}  // namespace

std::optional<TrainResult> run_loop(RunPlan& plan, Team& team, Stepper& stepper) {
  return Loop(plan, team, stepper).run();
}

}  // namespace lockstep
