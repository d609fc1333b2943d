#include "trainer/run/loop.h"

#include <algorithm>
#include <ctime>

#include "trainer/guards/overflow.h"
#include "trainer/guards/probes.h"
#include "trainer/guards/statistics.h"
#include "trainer/healing/healer.h"
#include "trainer/inference/scorer.h"
#include "trainer/monitor/progress.h"
#include "trainer/run/footprint.h"
#include "trainer/run/interrupts.h"
#include "trainer/step/known_answers.h"
#include "trainer/step/optimizer.h"

namespace lockstep {
namespace {

std::vector<std::string> tensor_names(const Layout& layout) {
  std::vector<std::string> names;
  for (const Parameter& parameter : layout.parameters()) names.push_back(parameter.name());
  return names;
}

class Loop {
 public:
  Loop(RunPlan& plan, Team& team, Stepper& stepper, Referee& referee)
      : plan_(plan),
        config_(plan.config),
        heals_(config_.guard.action == GuardAction::heal),
        team_(team),
        stepper_(stepper),
        referee_(referee),
        checkpointer_(plan, team, stepper, position_),
        healer_(plan, team, position_, checkpointer_),
        statistics_(config_.guard, tensor_names(stepper.layout())),
        probes_(config_, stepper.backend()),
        progress_(config_, plan.last_step()) {}

  std::optional<TrainResult> run() {
    take_up();
    while (position_.result.step < plan_.last_step() && position_.goes_on()) {
      const Stopwatch watch;
      const std::optional<StepRecord> record = advance();
      if (!team_.has_self()) return std::nullopt;
      checkpointer_.earn(watch.seconds());
      if (record) checkpointer_.store_if_due();
      step_seconds_ = watch.seconds();
      heed_interrupts();
      progress_.spend(watch.seconds(), position_.result.step);
      if (!record) continue;
      progress_.report(*record, position_.audit_until, healer_.fault_count(), team_.console());
      const int64_t every = config_.train.validate_every;
      if (every > 0 && position_.result.exit != Exit::interrupted && position_.result.step % every == 0 &&
          position_.result.step < plan_.last_step() && !position_.is_auditing(position_.result.step))
        validate();
    }
    finish();
    return team_.is_writer() ? std::optional(position_.result) : std::nullopt;
  }

 private:
  void take_up() {
    begin_at(team_.load(stepper_, [](RunWriter& writer, HostState& state) { return writer.open(state); }));
    // No replay can cross from one class to another, so the state between them must stay.
    if (plan_.changes_class) checkpointer_.pin(position_.result.step);
    healer_.recall();
    checkpointer_.store();
    if (!heals_ || !healer_.owes_audit() || !healer_.can_audit()) return;
    if (const auto start = healer_.start_audit()) go_back(*start);
  }

  void begin_at(const Start& start) {
    position_.result.step = start.step;
    position_.result.state = start.state;
    position_.result.train_loss = start.loss;
    position_.result.verified = start.verified;
    position_.chain = start.chain;
    position_.recorded_until = start.recorded_until;
    skipped_.erase(skipped_.upper_bound(start.step), skipped_.end());
    skips_in_a_row_ = 0;
    checkpointer_.forget_stored();
    statistics_ = {config_.guard, tensor_names(stepper_.layout())};
    position_.set_all_holders(team_.group());
  }

  void go_back(int64_t step) {
    checkpointer_.settle();
    begin_at(team_.load(stepper_, [&](RunWriter& writer, HostState& state) { return writer.go_back(step, state); }));
  }

  void recover(const std::vector<Finding>& findings) {
    const Recovery recovery = plan_recovery(findings, healer_.take_stock());
    if (recovery.stops) {
      return position_.stop(Exit::hardware, position_.result.step + 1,
                            "every device of this launch is quarantined; go on on other hardware");
    }
    healer_.evict(recovery.evict);
    if (!team_.has_self() || !position_.goes_on()) return;
    healer_.watch_suspects();
    if (const auto start = recovery.audits ? healer_.start_audit() : std::nullopt) return go_back(*start);
    if (!team_.repair(stepper_, position_.holders, position_.result.state)) return go_back(position_.result.step);
    position_.set_all_holders(team_.group());
  }

  std::nullopt_t abandon(const StepRecord& record, const Ruling& ruling) {
    healer_.set_aside(record, ruling);
    if (ruling.decision != Decision::stop) recover(ruling.findings);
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
    if (position_.goes_on()) validate();
    checkpointer_.settle();
    team_.write([](RunWriter& writer) { writer.sync(); });
    position_.result.tokens_per_second = progress_.tokens_per_second();
    position_.result.probes = probes_.count();
    position_.result.probe_seconds = probes_.seconds();
    position_.result.skipped_steps = std::ssize(skipped_);
    healer_.finish();
  }

  /// Makes one attempt, and returns its record if the run now stands on that step.
  std::optional<StepRecord> advance() {
    const int64_t step = position_.result.step + 1;
    std::optional<RecordedStep> recorded;
    if (step <= position_.recorded_until)
      recorded = team_.ask([&](RunWriter& writer) { return writer.recorded(step); });
    const AttemptOptions options{
        .guards = true,
        .op_digests = !recorded && checkpointer_.schedule().is_hyper(step) && config_.ledger_tensors,
        .shards = recorded || is_sampled(step, healer_.shadow_share(step))};
    StepRecord record = stepper_.attempt(team_.group(), step, assign(step, recorded), options);
    Dispute dispute{config_.guard.action, position_.result.state, record, raise_alarms(record, recorded.has_value()),
                    recorded ? &*recorded : nullptr};
    find_holders(record, [&](const RankRecord& rank) { return began_from(rank, dispute.began); });

    const Ruling before = referee_.rule(stepper_, team_.group(), dispute);
    if (before.decision != Decision::go_on) return abandon(record, before);
    const std::vector<Alarm> dismissed = std::move(dispute.alarms);

    const Update update = stepper_.commit(team_.group(), record);
    const Digest state = agreed_state(record, update, dispute.began);
    record = completed(std::move(record), update, state, position_.chain);
    position_.holders.clear();
    dispute.alarms = check_update(record);
    Ruling after = referee_.rule(stepper_, team_.group(), dispute);
    if (!heals_ && recorded) compare_with(recorded->record, record, !before.findings.empty(), after);
    // Where the other replicas outvoted a wrong one, their step is kept even by a run that stops.
    const bool outvoted =
        after.doubt.empty() && std::ranges::all_of(after.findings, [](const Finding& f) { return f.seat.has_value(); });
    if (after.decision == Decision::restore || (after.decision == Decision::stop && !outvoted))
      return abandon(record, after);

    enter(record, after, dispute.recorded);
    healer_.take_note(record.step, before);
    healer_.take_note(record.step, after);
    if (record.skipped) skipped_.insert(step);
    if (before.findings.empty() && before.doubt.empty()) {
      log_anomalies(record, dismissed, before.reproducible);
      statistics_.learn(record, stepper_.readings());
    }
    if (heals_ && !after.findings.empty()) recover(after.findings);
    if (!recorded && after.findings.empty() && position_.goes_on()) probe(record);
    return position_.result.step == step ? std::optional(std::move(record)) : std::nullopt;
  }

  Assignment assign(int64_t step, const std::optional<RecordedStep>& recorded) const {
    if (recorded && heals_) return referee_.reassign(*recorded, team_.group().seats());
    return healer_.assign(step);
  }

  /// A device that fails a known answer may have failed its real work too.
  void probe(const StepRecord& record) {
    Ruling ruling{.findings = probes_.after(record, team_.group()), .doubt = {}};
    if (ruling.findings.empty()) return;
    if (config_.guard.action == GuardAction::stop) ruling.decision = Decision::stop;
    healer_.take_note(record.step, ruling);
    if (heals_) recover(ruling.findings);
  }

  /// The ledger is a better guard for a step that it holds than any statistic.
  std::vector<Alarm> raise_alarms(const StepRecord& record, bool is_recorded) const {
    std::vector<Alarm> alarms = check_attempt(record);
    if (is_recorded) return alarms;
    for (const Reading& reading : stepper_.readings()) {
      if (reading.failure.empty()) continue;
      alarms.push_back({Guard::abft,
                        record.microbatches[reading.microbatch].rank,
                        reading.microbatch,
                        reading.failed_product + ": " + reading.failure,
                        {},
                        reading.failed_product});
    }
    for (Alarm& alarm : statistics_.check(record, stepper_.readings())) alarms.push_back(std::move(alarm));
    return alarms;
  }

  template <class Holds>
  void find_holders(const StepRecord& record, const Holds& holds) {
    position_.holders.clear();
    for (const RankRecord& rank : record.ranks) {
      if (holds(rank)) position_.holders.push_back(rank.rank);
    }
  }

  /// A run that does not heal holds no hearing against its ledger.
  void compare_with(const StepRecord& recorded, const StepRecord& record, bool troubled, Ruling& ruling) const {
    if (config_.guard.action == GuardAction::record) {
      // The record of a step must show the replicas that the run goes on with.
      ruling.record_is_wrong = recorded.chain != record.chain || troubled || !ruling.findings.empty();
    } else if (recorded.chain != record.chain) {
      ruling.decision = Decision::stop;
      ruling.doubt = fmt::format(
          "step {} came out differently from the ledger, so a device is faulty, in this launch or in the one that "
          "recorded it",
          record.step);
    }
  }

  /// Makes a committed step part of the run.
  void enter(StepRecord& record, const Ruling& ruling, const RecordedStep* recorded) {
    const auto is_outvoted = [&](const RankRecord& rank) {
      return rank.after_update.state != record.state ||
             std::ranges::any_of(check_update(record), [&](const Alarm& a) { return a.rank == rank.rank; });
    };
    find_holders(record, [&](const RankRecord& rank) {
      return ruling.findings.empty() ? rank.after_update.state == record.state : !is_outvoted(rank);
    });
    if (ruling.record_is_wrong) healer_.roll_back(record.step - 1);
    const bool is_new = record.step > position_.recorded_until;
    if (heals_ && position_.holders.size() < record.ranks.size()) {
      // The evidence is kept apart, and the run's own record shows the replicas as they are about to be mended.
      if (is_new) team_.write([&](RunWriter& writer) { writer.append_discarded(record); });
      const Replica sound = record.of_rank(position_.holders.front()).after_update;
      for (RankRecord& rank : record.ranks) rank.after_update = sound;
    }
    const auto mark = is_new || !heals_ ? std::nullopt : audit_mark(*recorded, record);
    team_.write([&](RunWriter& writer) {
      if (is_new) writer.append_step(record);
      if (mark) writer.append(AuditMark{*mark, record.step});
    });
    if (position_.result.verified == position_.result.step &&
        (is_new ? record.is_verified() : mark == AuditMark::Kind::verified))
      ++position_.result.verified;
    if (record.step == position_.audit_until)
      team_.console().say("audit: every step up to {} is as recorded", position_.audit_until);
    position_.result.step = record.step;
    position_.result.state = record.state;
    position_.result.train_loss = record.loss;
    position_.chain = record.chain;
  }

  /// What redoing a recorded step to the same bits has shown.
  std::optional<AuditMark::Kind> audit_mark(const RecordedStep& recorded, const StepRecord& again) const {
    const auto is_elsewhere = [&](const Execution& e) {
      const int rank = recorded.record.microbatches[e.microbatch].rank;
      const Group& group = team_.group();
      return !same_device(std::ranges::lower_bound(recorded.seats, rank, {}, &Seat::rank)->device,
                          group.seats()[group.index_of(e.rank)].device);
    };
    if (std::ranges::all_of(again.microbatches, is_elsewhere)) return AuditMark::Kind::verified;
    return healer_.can_audit() ? std::optional(AuditMark::Kind::audited) : std::nullopt;
  }

  /// What other devices have reproduced is the batch's doing or the model's.
  void log_anomalies(const StepRecord& record, const std::vector<Alarm>& alarms, bool out_of_range) {
    const auto first = std::ranges::find_if(alarms, [](const Alarm& alarm) { return is_approximate(alarm.guard); });
    if (first != alarms.end()) {
      ++position_.result.statistical_alarms;
      if (std::ranges::count(alarms, Guard::loss_spike, &Alarm::guard) > 0) checkpointer_.schedule().notice_trouble();
      team_.console().say("note: step {}, microbatch {}: {}; recomputing gives the same bits", record.step,
                          *first->microbatch, first->evidence);
      const Value value = Value::map(
          {{"guard", name_of(first->guard)}, {"microbatch", first->microbatch}, {"evidence", first->evidence}});
      team_.write([&](RunWriter& writer) { writer.append(Note{record.step, Note::Kind::anomaly, value}); });
    }
    if (!record.skipped) skips_in_a_row_ = 0;
    if (!out_of_range || is_routine_overflow(record.loss_scale)) return;
    checkpointer_.schedule().notice_trouble();
    if (skips_in_a_row_++ == 0) checkpointer_.pin(record.step - 1);
    team_.console().say("step {}: skipped; a gradient is out of range wherever it is computed", record.step);
    if (skips_in_a_row_ < config_.guard.max_skips || config_.guard.action == GuardAction::record) return;
    const auto wild =
        std::ranges::find_if(record.microbatches, [](const Execution& e) { return e.result.out_of_range; });
    std::string cause;
    team_.write([&](RunWriter&) { cause = explain_overflow(stepper_, record.step, wild->microbatch); });
    position_.stop(
        Exit::reproducible, record.step,
        fmt::format(
            "{} in a row left the gradient's range, and did again when recomputed. In the last, {}. Unless triage "
            "finds that an earlier fault led there, the cause is the model, the data or the learning rate",
            counted(skips_in_a_row_, "step"), cause));
  }

  void validate() {
    const Split& split = plan_.data->validation();
    stepper_.backend().announce(-1, {});
    if (split.predictions() == 0 || position_.holders.empty()) return;
    std::vector<int> members;
    members.reserve(position_.holders.size());
    for (const int rank : position_.holders) members.push_back(team_.group().index_of(rank));
    const auto loss = split_loss(config_, stepper_.backend(), stepper_.weights(), split, team_.group(), members,
                                 [&] { return heed_interrupts(); });
    position_.result.validation_loss = loss;
    if (!loss)
      return team_.console().say("step {}: the validation was cut short; lockstep eval makes up for it",
                                 position_.result.step);
    team_.console().say("step {}: validation loss {:.4f} over {}", position_.result.step, *loss,
                        counted(split.predictions(), "token"));
    team_.write([&](RunWriter& writer) { writer.append_validation(position_.result.step, *loss); });
  }

  RunPlan& plan_;
  const Config& config_;
  bool heals_;
  Team& team_;
  Stepper& stepper_;
  Referee& referee_;
  RunPosition position_;
  Checkpointer checkpointer_;
  Healer healer_;
  Statistics statistics_;
  Probes probes_;
  Progress progress_;
  std::set<int64_t> skipped_;
  int64_t skips_in_a_row_ = 0;
  double step_seconds_ = 0;
};

std::string with_nccl_settings(const std::string& setup, const Group& group) {
  const std::map<std::string, std::string> settings = group.nccl_settings();
  if (settings.empty()) return setup;
  Value all = parse_json(setup, "the setup"), nccl = Value::map();
  for (const auto& [name, value] : settings) nccl.set(name, value);
  all.set("nccl", nccl);
  return to_json(all);
}

void require_room(const RunPlan& plan, Group& group, Backend& backend) {
  const auto is_here = [&](const Seat& seat) { return seat.device.host() == group.self().device.host(); };
  group.run_checked([&] {
    const Footprint footprint(plan.config, group.size(), backend.gpu_stream() != nullptr, &backend);
    if (const auto why = why_it_cannot_fit(footprint, plan.config, std::ranges::count_if(group.seats(), is_here),
                                           is_here(group.seats()[kWriter]), backend.free_gpu_bytes()))
      refuse("{}: does not fit {}: {}", plan.config.source, group.self().device.host(), *why);
  });
}

}  // namespace

std::optional<TrainResult> train(RunPlan& plan, std::unique_ptr<Group> group, Backend& backend, Referee& referee,
                                 const std::string& version) {
  require_room(plan, *group, backend);
  if (const auto failing = failing_gpus(backend, plan.config, *group); !failing.empty()) {
    throw SharedError(Exit::hardware, join(failing, "; ") + "; nothing was trained, and --exclude leaves a device out");
  }
  // A product for which the library failed its probe may take more scratch memory.
  if (is_block_math(plan.config.train.math)) require_room(plan, *group, backend);
  std::optional<Stepper> stepper;
  group->run_checked([&] { stepper.emplace(plan.config, backend, *plan.data, sharding_of(plan.config, *group)); });
  const LaunchRecord launch{.unix_time = std::time(nullptr),
                            .version = version,
                            .replay_class = plan.replay_class,
                            .backend = backend.name(),
                            .drill = plan.request.drill,
                            .seats = group->seats(),
                            .setup = with_nccl_settings(to_setup(plan.config), *group),
                            .arguments = plan.request.arguments(),
                            .ops = stepper->ops().instruments.addresses};
  Team team(std::move(group), plan, launch);
  return Loop(plan, team, *stepper, referee).run();
}

}  // namespace lockstep
