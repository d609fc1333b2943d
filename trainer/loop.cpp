#include "trainer/loop.h"

#include <algorithm>
#include <ctime>

#include "checkpoint/schedule.h"
#include "trainer/footprint.h"
#include "trainer/guards/overflow.h"
#include "trainer/guards/probes.h"
#include "trainer/guards/statistics.h"
#include "trainer/incidents.h"
#include "trainer/interrupts.h"
#include "trainer/optimizer.h"
#include "trainer/progress.h"
#include "trainer/roster.h"
#include "trainer/saver.h"
#include "trainer/scorer.h"
#include "trainer/self_test.h"

namespace lockstep {
namespace {

/// Shadow coverage is multiplied by this while a device is watched. It also doubles with each halving of the checkpoint
/// interval, up to the same factor.
constexpr int kWatchFactor = 10;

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
        roster_(config_.train.microbatches, team.group().seats(), plan.request.spares_left),
        incidents_(plan, team),
        statistics_(config_.guard, tensor_names(stepper.layout())),
        probes_(config_, stepper.backend()),
        schedule_(config_.checkpoint.every, config_.checkpoint.focus),
        stall_(config_.checkpoint.stall),
        saver_(plan, team, stepper),
        progress_(config_, plan.last_step()) {}

  std::optional<TrainResult> run() {
    take_up();
    while (result_.step < plan_.last_step() && result_.exit == Exit::done) {
      const Stopwatch watch;
      const std::optional<StepRecord> record = advance();
      if (!team_.has_self()) return std::nullopt;
      stall_.earn(watch.seconds());
      if (record) checkpoint_if_due();
      heed_interrupts(watch.seconds());
      progress_.spend(watch.seconds(), result_.step);
      if (!record) continue;
      progress_.report(*record, audit_until_, team_.console());
      const int64_t every = config_.train.validate_every;
      if (every > 0 && result_.step % every == 0 && result_.step < plan_.last_step() && !is_auditing(result_.step))
        validate();
    }
    finish();
    return team_.is_writer() ? std::optional(result_) : std::nullopt;
  }

 private:
  void take_up() {
    begin_at(team_.load(stepper_, [](Journal& journal, HostState& state) { return journal.open(state); }));
    // No replay can cross from one class to another, so the state between them must stay.
    if (plan_.changes_class) pinned_.insert(result_.step);
    const Account account = team_.ask([](Journal& journal) { return journal.account(); });
    for (const Note& incident : account.incidents) pinned_.insert(incident.step - 1);
    incidents_.recall(account.incidents);
    owes_audit_ = !account.unaudited.empty();
    if (incidents_.has_suspect()) watch_until_ = recorded_until_ + config_.guard.watch_steps;
    checkpoint();
    if (heals_ && owes_audit_ && can_audit()) start_audit();
  }

  void begin_at(const Start& start) {
    result_.step = start.step;
    result_.state = start.state;
    result_.train_loss = start.loss;
    result_.verified = start.verified;
    chain_ = start.chain;
    recorded_until_ = start.recorded_until;
    skipped_.erase(skipped_.upper_bound(start.step), skipped_.end());
    skips_in_a_row_ = 0;
    checkpointed_ = -1;
    statistics_ = {config_.guard, tensor_names(stepper_.layout())};
    holders_.clear();
    for (const Seat& seat : team_.group().seats()) holders_.push_back(seat.rank);
  }

  void go_back(int64_t step) {
    saver_.settle();
    begin_at(team_.load(stepper_, [&](Journal& journal, HostState& state) { return journal.go_back(step, state); }));
  }

  void heed_interrupts(double step_seconds) {
    std::optional<double> left = plan_.request.time_limit_seconds;
    if (left) *left -= plan_.request.age.seconds();
    const Interrupt asked = gather_interrupts(team_.group(), left, step_seconds);
    if (!asked.reason_to_stop.empty() && result_.step < plan_.last_step())
      stop(Exit::interrupted, result_.step + 1, asked.reason_to_stop);
    if (!asked.wants_checkpoint) return;
    team_.console().say("step {}: checkpointing on SIGUSR1", result_.step);
    checkpoint();
  }

  void finish() {
    checkpoint();
    if (result_.exit == Exit::done) validate();
    saver_.settle();
    team_.write([](Journal& journal) { journal.finish(); });
    if (owes_audit_) result_.unaudited = team_.ask([](Journal& journal) { return journal.account().unaudited; });
    result_.tokens_per_second = progress_.tokens_per_second();
    result_.probes = probes_.count();
    result_.probe_seconds = probes_.seconds();
    result_.skipped_steps = std::ssize(skipped_);
    result_.findings = incidents_.findings();
    std::ranges::stable_sort(result_.findings, {}, &Finding::step);
    result_.earlier_incidents = incidents_.earlier();
    result_.quarantined = incidents_.quarantined();
    if (!result_.unaudited.empty())
      incidents_.tell("unaudited", result_.step, describe(result_.unaudited) + " may be wrong, and were not audited");
    if (result_.exit == Exit::done) return;
    incidents_.tell("stop", result_.stopped_at, result_.reason.empty() ? "a fault stopped the run" : result_.reason,
                    Value::map({{"exit", static_cast<int>(result_.exit)}}));
  }

  // One step.

  /// Makes one attempt, and returns its record if the run now stands on that step.
  std::optional<StepRecord> advance() {
    const int64_t step = result_.step + 1;
    std::optional<RecordedStep> recorded;
    if (step <= recorded_until_) recorded = team_.ask([&](Journal& journal) { return journal.recorded(step); });
    const Watch watch{.guards = true,
                      .op_digests = !recorded && schedule_.is_hyper(step) && config_.ledger_tensors,
                      .shards = recorded || is_sampled(step, shadow_share(step))};
    StepRecord record = stepper_.attempt(team_.group(), step, assign(step, recorded), watch);
    Dispute dispute{result_.state, record, raise_alarms(record, recorded.has_value()), recorded ? &*recorded : nullptr};
    find_holders(record, [&](const RankRecord& rank) { return began_from(rank, dispute.began); });

    const Ruling before = referee_.rule(stepper_, team_.group(), dispute);
    if (before.decision != Decision::go_on) return set_aside(record, before);
    const std::vector<Alarm> dismissed = std::move(dispute.alarms);

    stepper_.commit(team_.group(), record);
    record.state = agreed_state(record, dispute.began);
    record.chain = next_chain(chain_, record);
    holders_.clear();
    dispute.alarms = check_update(record);
    Ruling after = referee_.rule(stepper_, team_.group(), dispute);
    if (!heals_ && recorded) compare_with(recorded->record, record, !before.findings.empty(), after);
    // Where the other replicas outvoted a wrong one, their step is kept even by a run that stops.
    const bool outvoted =
        after.doubt.empty() && std::ranges::all_of(after.findings, [](const Finding& f) { return f.seat.has_value(); });
    if (after.decision == Decision::restore || (after.decision == Decision::stop && !outvoted))
      return set_aside(record, after);

    enter(record, after, dispute.recorded);
    take_note(record.step, before);
    take_note(record.step, after);
    if (record.skipped) skipped_.insert(step);
    if (before.findings.empty() && before.doubt.empty()) {
      log_anomalies(record, dismissed, before.reproducible);
      statistics_.learn(record, stepper_.readings());
    }
    if (heals_ && !after.findings.empty()) repair(after);
    if (!recorded && after.findings.empty() && result_.exit == Exit::done) probe(record);
    return result_.step == step ? std::optional(std::move(record)) : std::nullopt;
  }

  Assignment assign(int64_t step, const std::optional<RecordedStep>& recorded) const {
    if (recorded && heals_) return referee_.reassign(*recorded, team_.group().seats());
    return roster_.assign(step, shadow_share(step));
  }

  double shadow_share(int64_t step) const {
    const int factor =
        step <= watch_until_ ? kWatchFactor : std::min(1 << std::min(schedule_.halvings(), 8), kWatchFactor);
    return step == spoiled_step_ ? 1 : config_.guard.shadow * factor;
  }

  /// A device that fails a known answer may have failed its real work too.
  void probe(const StepRecord& record) {
    Ruling ruling{.findings = probes_.after(record, team_.group()), .doubt = {}};
    if (ruling.findings.empty()) return;
    if (config_.guard.action == GuardAction::stop) ruling.decision = Decision::stop;
    take_note(record.step, ruling);
    if (heals_) repair(ruling);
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
    holders_.clear();
    for (const RankRecord& rank : record.ranks) {
      if (holds(rank)) holders_.push_back(rank.rank);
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
      return rank.updated.state != record.state ||
             std::ranges::any_of(check_update(record), [&](const Alarm& a) { return a.rank == rank.rank; });
    };
    find_holders(record, [&](const RankRecord& rank) {
      return ruling.findings.empty() ? rank.updated.state == record.state : !is_outvoted(rank);
    });
    if (ruling.record_is_wrong) roll_back(record.step - 1);
    const bool is_new = record.step > recorded_until_;
    if (heals_ && holders_.size() < record.ranks.size()) {
      // The evidence is kept apart, and the run's own record shows the replicas as they are about to be mended.
      if (is_new) team_.write([&](Journal& journal) { journal.append_discarded(record); });
      const Replica sound = record.of_rank(holders_.front()).updated;
      for (RankRecord& rank : record.ranks) rank.updated = sound;
    }
    const auto mark = is_new || !heals_ ? std::nullopt : audit_mark(*recorded, record);
    team_.write([&](Journal& journal) {
      if (is_new) journal.append(record);
      if (mark) journal.append(AuditMark{*mark, record.step});
    });
    if (result_.verified == result_.step && (is_new ? record.is_verified() : mark == AuditMark::Kind::verified))
      ++result_.verified;
    if (record.step == audit_until_) team_.console().say("audit: every step up to {} is as recorded", audit_until_);
    result_.step = record.step;
    result_.state = record.state;
    result_.train_loss = record.loss;
    chain_ = record.chain;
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
    return can_audit() ? std::optional(AuditMark::Kind::audited) : std::nullopt;
  }

  /// What other devices have reproduced is the batch's doing or the model's.
  void log_anomalies(const StepRecord& record, const std::vector<Alarm>& alarms, bool out_of_range) {
    const auto first = std::ranges::find_if(alarms, [](const Alarm& alarm) { return is_approximate(alarm.guard); });
    if (first != alarms.end()) {
      ++result_.statistical_alarms;
      if (std::ranges::count(alarms, Guard::loss_spike, &Alarm::guard) > 0) schedule_.notice_trouble();
      team_.console().say("note: step {}, microbatch {}: {}; recomputing gives the same bits", record.step,
                          *first->microbatch, first->evidence);
      const Value value = Value::map(
          {{"guard", name_of(first->guard)}, {"microbatch", first->microbatch}, {"evidence", first->evidence}});
      team_.write([&](Journal& journal) { journal.append(Note{record.step, "anomaly", to_json(value)}); });
    }
    if (!record.skipped) skips_in_a_row_ = 0;
    if (!out_of_range || is_routine_overflow(record.loss_scale)) return;
    schedule_.notice_trouble();
    if (skips_in_a_row_++ == 0) pinned_.insert(record.step - 1);
    team_.console().say("step {}: skipped; a gradient is out of range wherever it is computed", record.step);
    if (skips_in_a_row_ < config_.guard.max_skips || config_.guard.action == GuardAction::record) return;
    const auto wild =
        std::ranges::find_if(record.microbatches, [](const Execution& e) { return e.result.out_of_range; });
    std::string cause;
    team_.write([&](Journal&) { cause = explain_overflow(stepper_, record.step, wild->microbatch); });
    stop(Exit::reproducible, record.step,
         fmt::format(
             "{} in a row left the gradient's range, and did again when recomputed. In the last, {}. Unless triage "
             "finds that an earlier fault led there, the cause is the model, the data or the learning rate",
             counted(skips_in_a_row_, "step"), cause));
  }

  // Healing.

  /// A fault where only a sample is checked, so that others may have passed.
  bool calls_for_audit(const Ruling& ruling) const {
    return std::ranges::any_of(ruling.findings, [&](const Finding& f) {
      return f.site == Site::compute || (f.site == Site::update && stepper_.ops().is_sharded());
    });
  }

  void stop(Exit exit, int64_t step, std::string reason) {
    if (result_.exit != Exit::done) return;
    result_.exit = exit;
    result_.stopped_at = step;
    result_.reason = std::move(reason);
  }

  /// Keeps an attempt as evidence, and does what the ruling asks.
  std::nullopt_t set_aside(const StepRecord& record, const Ruling& ruling) {
    if (ruling.record_is_wrong) {
      roll_back(record.step - 1);
    } else if (record.step > recorded_until_) {
      team_.write([&](Journal& journal) { journal.append_discarded(record); });
    }
    take_note(record.step, ruling);
    if (ruling.decision == Decision::restore)
      team_.console().say("alarm: step {}: the replicas differ, with no majority; redoing it from a checkpoint",
                          record.step);
    if (calls_for_audit(ruling) || stepper_.ops().is_sharded()) spoiled_step_ = record.step;
    if (ruling.decision != Decision::stop) repair(ruling);
    return std::nullopt;
  }

  void take_note(int64_t step, const Ruling& ruling) {
    if (ruling.decision == Decision::go_on && ruling.findings.empty() && ruling.doubt.empty()) return;
    schedule_.notice_trouble();
    if (calls_for_audit(ruling)) {
      owes_audit_ = true;
      team_.write([&](Journal& journal) {
        journal.append(AuditMark{AuditMark::Kind::owed, std::max(recorded_until_, result_.step)});
      });
    }
    for (const Finding& finding : ruling.findings) {
      const bool is_first =
          std::ranges::none_of(incidents_.findings(), [&](const Finding& f) { return same_culprit(f, finding); });
      if (is_first || ruling.record_is_wrong) pinned_.insert(finding.step - 1);
    }
    incidents_.note(ruling.findings, ruling.record_is_wrong);
    if (!ruling.doubt.empty()) team_.console().say("alarm: step {}: {}", step, ruling.doubt);
    if (ruling.decision == Decision::stop)
      stop(ruling.findings.empty() ? Exit::inconclusive : Exit::hardware, step, ruling.doubt);
  }

  void roll_back(int64_t step) {
    const std::string message =
        fmt::format("step {} is not as the ledger has it; rolling back {} and going on from step {}", step + 1,
                    counted(recorded_until_ - step, "step"), step);
    team_.console().say("{}", message);
    saver_.settle();
    team_.write([&](Journal& journal) { journal.roll_back_to(step); });
    incidents_.tell("rollback", step, message);
    recorded_until_ = step;
    result_.verified = std::min(result_.verified, step);
    just_audited_ = is_auditing(step + 1);
    audit_until_ = 0;
  }

  /// Evicts repeat offenders, gives every replica the run's state, and starts the audit that a compute fault calls for.
  void repair(const Ruling& ruling) {
    const bool had_audit = std::exchange(just_audited_, false) || is_auditing(result_.step + 1);
    evict(incidents_.quarantine_repeaters());
    if (!team_.has_self()) return;
    watch_until_ = incidents_.has_suspect() ? std::max(recorded_until_, result_.step) + config_.guard.watch_steps : 0;
    if (result_.exit != Exit::done) return;
    if (calls_for_audit(ruling) && !had_audit && start_audit()) return;
    if (!team_.mend(stepper_, holders_, result_.state)) return go_back(result_.step);
    holders_.clear();
    for (const Seat& seat : team_.group().seats()) holders_.push_back(seat.rank);
  }

  void evict(const std::vector<int>& ranks) {
    if (ranks.empty()) return;
    const int64_t step = result_.step + 1;
    if (std::ssize(ranks) == team_.group().size())
      return stop(Exit::hardware, step, "every device of this launch is quarantined; go on on other hardware");
    // Shards are dealt anew from a checkpoint.
    const bool had_shards = stepper_.ops().is_sharded();
    if (had_shards) checkpoint();
    saver_.settle();
    if (!team_.evict(ranks))
      return stop(Exit::interrupted, step, "only the quarantined rank sees the run's folder; launch again without it");
    if (!team_.has_self()) return;
    if (had_shards) holders_.clear();
    const int64_t rounds = roster_.rounds();
    const int64_t workers = roster_.workers();
    for (const int rank : ranks) {
      std::erase(holders_, rank);
      if (const auto spare = roster_.remove(rank); spare && std::ranges::count(ranks, *spare) == 0)
        team_.console().say("the spare {} takes its work",
                            team_.group().seats()[team_.group().index_of(*spare)].device.name);
    }
    if (roster_.workers() == workers) return;
    const std::string cost = fmt::format(
        "{} on {} take {}, {}", counted(config_.train.microbatches, "microbatch", "microbatches"),
        counted(roster_.workers(), "device"), counted(roster_.rounds(), "round"),
        roster_.rounds() == rounds ? "as before"
                                   : fmt::format("not {}, so a step takes {:.2f} times as long", rounds,
                                                 static_cast<double>(roster_.rounds()) / static_cast<double>(rounds)));
    if (config_.guard.eviction == Eviction::exit)
      return stop(Exit::interrupted, step, cost + "; launch again with a replacement");
    team_.console().say("going on: {}{}", cost,
                        roster_.rounds() == rounds ? ""
                                                   : ". --spares would avoid that, and guard.eviction=exit would "
                                                     "checkpoint and exit with 75 for a replacement");
    if (team_.group().size() == 1) team_.console().say("warning: one device is left, and only it can check its work");
  }

  bool is_auditing(int64_t step) const { return step <= audit_until_; }
  /// A suspect that is alone can find its own lapses, and cannot clear itself.
  bool can_audit() const { return team_.group().size() > 1 || !incidents_.has_suspect(); }

  /// Returns whether it went back to a checkpoint. A redo that is under way may already lie before what needs auditing.
  bool start_audit() {
    saver_.settle();
    const auto start = team_.ask([](Journal& journal) { return journal.audit_start(); });
    if (!start || *start >= plan_.last_step()) return false;
    audit_until_ = std::max(recorded_until_, result_.step);
    team_.console().say("audit: replaying {} with each microbatch on another device",
                        describe({StepRange{*start + 1, audit_until_}}));
    if (*start >= result_.step) return false;
    go_back(*start);
    return true;
  }

  // Storing.

  /// One that would stall the run for too long is put off until storage has caught up. `finish` takes the last.
  void checkpoint_if_due() {
    saver_.poll();
    const bool was_put_off = is_put_off_;
    const bool is_due = schedule_.is_due(result_.step);
    if ((!is_due && !was_put_off) || result_.step == plan_.last_step()) return;
    const Stopwatch watch;
    const double patience = team_.group().share(stall_.patience_seconds(), 0);
    is_put_off_ = !stall_.is_unlimited() && !schedule_.approaches_focus(result_.step) &&
                  (patience < 0 || !saver_.is_idle_within(was_put_off ? 0 : patience));
    if (!is_put_off_) checkpoint();
    stall_.spend(watch.seconds());
    if (is_put_off_ && is_due && std::has_single_bit(static_cast<uint64_t>(++result_.postponed_checkpoints))) {
      team_.console().say(
          "note: storage cannot keep up, so the schedule backs off: {} put off so far, the last at step {}",
          counted(result_.postponed_checkpoints, "checkpoint"), result_.step);
    }
  }

  /// Stores the present state, from the replicas that hold it.
  void checkpoint() {
    if (holders_.empty() || checkpointed_ == result_.step) return;
    if (stepper_.ops().is_sharded() && !team_.mend(stepper_, holders_, result_.state)) return;
    checkpointed_ = result_.step;
    if (schedule_.approaches_focus(result_.step)) pinned_.insert(result_.step);
    Retention retention{is_auditing(result_.step) ? std::nullopt : config_.checkpoint.keep, pinned_};
    retention.pinned.insert(result_.verified);
    saver_.save(holders_, {result_.step, result_.state, chain_}, retention);
  }

  void validate() {
    const Split& split = plan_.data->validation();
    stepper_.backend().announce(-1, {});
    if (split.predictions() == 0 || holders_.empty()) return;
    std::vector<int> members;
    members.reserve(holders_.size());
    for (const int rank : holders_) members.push_back(team_.group().index_of(rank));
    const double loss = split_loss(config_, stepper_.backend(), stepper_.weights(), split, team_.group(), members);
    result_.validation_loss = loss;
    team_.console().say("step {}: validation loss {:.4f} over {}", result_.step, loss,
                        counted(split.predictions(), "token"));
    team_.write([&](Journal& journal) {
      journal.append(Note{result_.step, "validation", to_json(Value::map({{"loss", loss}}))});
    });
  }

  RunPlan& plan_;
  const Config& config_;
  bool heals_;
  Team& team_;
  Stepper& stepper_;
  Referee& referee_;
  Roster roster_;
  Incidents incidents_;
  Statistics statistics_;
  Probes probes_;
  CheckpointSchedule schedule_;
  StallBudget stall_;
  Saver saver_;
  Progress progress_;

  TrainResult result_;
  Digest chain_ = 0;
  /// The ranks whose replica is the run's present state.
  std::vector<int> holders_;
  std::set<int64_t> skipped_;
  int64_t skips_in_a_row_ = 0;

  /// The last steps that the ledger holds beyond the state, that the audit under way covers, and that get the coverage
  /// of a watched device.
  int64_t recorded_until_ = 0;
  int64_t audit_until_ = 0;
  int64_t watch_until_ = 0;
  /// A step that was miscomputed is shadowed whole from then on.
  int64_t spoiled_step_ = 0;
  bool owes_audit_ = false;
  /// A rollback has ended an audit. The fault that it found starts no second one, which would go beyond the budget.
  bool just_audited_ = false;

  std::set<int64_t> pinned_;
  int64_t checkpointed_ = -1;
  bool is_put_off_ = false;
};

void require_room(const RunPlan& plan, Group& group, const Backend& backend) {
  const auto is_here = [&](const Seat& seat) { return host_of(seat.device) == host_of(group.self().device); };
  group.together([&] {
    const Footprint footprint(plan.config, group.size(), backend.gpu_stream() != nullptr);
    if (const auto why = why_it_cannot_fit(footprint, plan.config, std::ranges::count_if(group.seats(), is_here),
                                           is_here(group.seats()[kWriter]), backend.free_gpu_bytes()))
      refuse("{}: does not fit {}: {}", plan.config.source, host_of(group.self().device), *why);
  });
}

}  // namespace

std::optional<TrainResult> train(RunPlan& plan, std::unique_ptr<Group> group, Backend& backend, Referee& referee,
                                 const std::string& version) {
  require_room(plan, *group, backend);
  if (const auto failing = failing_gpus(backend, plan.config, *group); !failing.empty()) {
    throw SharedError(Exit::hardware, join(failing, "; ") + "; nothing was trained, and --exclude leaves a device out");
  }
  std::optional<Stepper> stepper;
  group->together([&] { stepper.emplace(plan.config, backend, *plan.data, sharding_of(plan.config, *group)); });
  const LaunchRecord launch{.unix_time = std::time(nullptr),
                            .version = version,
                            .replay_class = plan.replay_class,
                            .backend = backend.name(),
                            .drill = plan.request.drill,
                            .seats = group->seats(),
                            .setup = to_setup(plan.config),
                            .arguments = plan.request.arguments(),
                            .ops = stepper->ops().instruments.addresses};
  Team team(std::move(group), plan, launch);
  return Loop(plan, team, *stepper, referee).run();
}

}  // namespace lockstep
