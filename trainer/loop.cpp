#include "trainer/loop.h"

#include <algorithm>
#include <ctime>
#include <deque>

#include "checkpoint/schedule.h"
#include "trainer/journal.h"
#include "trainer/optimizer.h"
#include "trainer/scorer.h"
#include "trainer/self_test.h"

namespace lockstep {
namespace {

/// The first steps fault in memory and warm caches, and would hide the steady speed.
constexpr int64_t kUntimedSteps = 2;

class Loop {
 public:
  Loop(RunPlan& plan, Group& group, Backend& backend, Referee& referee, const Console& console)
      : plan_(plan),
        config_(plan.config),
        group_(group),
        referee_(referee),
        console_(console),
        schedule_(config_.checkpoint.every, config_.checkpoint.focus) {
    group.together([&] { stepper_.emplace(config_, backend, *plan.data); });
  }

  TrainResult run(const LaunchRecord& launch) {
    take_up(launch);
    const Assignment assignment = deal(config_.train.microbatches, group_.seats());
    for (int64_t done = 0; result_.step < plan_.last_step() && result_.exit == Exit::done; ++done) {
      const Stopwatch watch;
      const std::optional<StepRecord> record = advance(assignment);
      if (!record) break;
      if (schedule_.is_due(result_.step) || result_.step == plan_.last_step()) checkpoint();
      if (done >= kUntimedSteps) time_step(watch.seconds());
      report(*record, done == 0);
      const int64_t every = config_.train.validate_every;
      if (every > 0 && result_.step % every == 0 && result_.step < plan_.last_step()) validate();
    }
    checkpoint();
    if (result_.exit == Exit::done) validate();
    write([](Journal& journal) { journal.finish(); });
    return result_;
  }

 private:
  /// Has the writer do `work`. If it fails, all stop.
  void write(const std::function<void(Journal&)>& work) {
    group_.together([&] {
      if (!journal_) return;
      try {
        journal_->poll();
      } catch (const Error& error) {
        tolerate(error);
      }
      try {
        work(*journal_);
      } catch (const Error& error) {
        tolerate(error);
      }
    });
  }

  /// A staged copy that fails its digest is one more alarm, and `record` goes on after alarms.
  void tolerate(const Error& error) const {
    if (error.exit() != Exit::hardware || config_.guard.action != GuardAction::record) throw error;
    console_.say("alarm: {}", error.what());
  }

  void take_up(const LaunchRecord& launch) {
    HostState state;
    group_.together([&] {
      if (group_.index() == kWriter) journal_.emplace(plan_, launch, console_, state);
      state.values.resize(HostState::kParts * stepper_->layout().size());
    });
    const Start start = group_.share(journal_ ? journal_->start() : Start(), kWriter);
    group_.broadcast(std::as_writable_bytes(std::span(state.values)), kWriter);
    state.scalars = start.scalars;
    group_.together([&] {
      stepper_->restore(state);
      if (stepper_->replica().state != start.state) {
        fail(Exit::hardware, "the state of step {} reached {} changed", start.step, group_.self().device.name);
      }
    });
    state = {};

    result_.step = start.step;
    result_.state = start.state;
    result_.train_loss = start.loss;
    result_.earlier_incidents = start.incidents;
    chain_ = start.chain;
    // No replay can cross from one class to another, so the state between them must stay.
    if (plan_.changes_class) pinned_.insert(start.step);
    ahead_.assign(start.ahead.begin(), start.ahead.end());
    for (const Note& incident : start.incidents) pinned_.insert(incident.step - 1);
    for (int member = 0; member < group_.size(); ++member) holders_.push_back(member);
    checkpoint();
  }

  /// Takes one step, and returns its record if it became part of the run.
  std::optional<StepRecord> advance(const Assignment& assignment) {
    const Digest began = result_.state;
    troubled_ = false;
    StepRecord record = stepper_->attempt(group_, result_.step + 1, assignment);
    find_holders(record, &RankRecord::found);
    if (!passes(record, began, check_attempt(record))) return discard(record);

    stepper_->commit(group_, record);
    record.state = agreed_state(record, began);
    record.chain = next_chain(chain_, record);
    holders_.clear();
    const std::vector<Alarm> alarms = check_update(record);
    // Where the other replicas outvote a wrong one, their step is good and is kept.
    if (!passes(record, began, alarms) &&
        !std::ranges::all_of(alarms, [](const Alarm& a) { return a.rank.has_value(); })) {
      return discard(record);
    }
    if (!enter(record)) return std::nullopt;

    result_.step = record.step;
    result_.state = record.state;
    result_.train_loss = record.loss;
    chain_ = record.chain;
    find_holders(record, &RankRecord::updated);
    if (!record.skipped) skips_in_a_row_ = 0;
    if (skips_in_a_row_ >= config_.guard.max_skips && config_.guard.action != GuardAction::record) {
      stop(Exit::reproducible, record.step,
           fmt::format("{} in a row left the gradient's range, and did again when recomputed. Unless triage finds that "
                       "an earlier fault led there, the cause is the model, the data or the learning rate",
                       counted(skips_in_a_row_, "step")));
    }
    return record;
  }

  void find_holders(const StepRecord& record, Replica RankRecord::*replica) {
    holders_.clear();
    for (int member = 0; member < group_.size(); ++member) {
      if ((record.ranks[member].*replica).state == result_.state) holders_.push_back(member);
    }
  }

  void stop(Exit exit, int64_t step, std::string reason) {
    if (result_.exit != Exit::done) return;
    result_.exit = exit;
    result_.stopped_at = step;
    result_.reason = std::move(reason);
  }

  /// Puts alarms to the referee, and returns whether to go on.
  bool passes(StepRecord& record, Digest began, const std::vector<Alarm>& alarms) {
    if (alarms.empty()) return true;
    const Ruling ruling = referee_.rule(*stepper_, group_, began, record, alarms);
    const bool routine = ruling.reproducible && is_routine_overflow(record.loss_scale);
    troubled_ |= !ruling.findings.empty() || !ruling.doubt.empty();
    if (troubled_ || !routine) schedule_.notice_trouble();
    for (const Finding& finding : ruling.findings) note_incident(finding);
    if (!ruling.doubt.empty()) console_.say("alarm: step {}: {}", record.step, ruling.doubt);
    if (ruling.decision == Decision::stop) {
      stop(ruling.findings.empty() ? Exit::inconclusive : Exit::hardware, record.step, ruling.doubt);
      return false;
    }
    if (record.skipped && !record.committed) ++result_.skipped_steps;
    if (ruling.reproducible && !routine) {
      if (skips_in_a_row_++ == 0) pinned_.insert(record.step - 1);
      console_.say("step {}: skipped; a gradient is out of range wherever it is computed", record.step);
    }
    return true;
  }

  /// Only a culprit's first fault is an incident. The ledger's records show the rest.
  void note_incident(const Finding& finding) {
    const auto known =
        std::ranges::find_if(result_.findings, [&](const Finding& f) { return same_culprit(f, finding); });
    if (known != result_.findings.end()) {
      known->occurrences += known->step != finding.step ? 1 : 0;
      return;
    }
    result_.findings.push_back(finding);
    pinned_.insert(finding.step - 1);
    notes_.push_back({finding.step, "incident", to_json(to_value(finding))});
    console_.say("alarm: step {}: {}: {}", finding.step, finding.seat ? finding.seat->device.name : "no single device",
                 finding.evidence);
  }

  void append_notes(Journal& journal) const {
    for (const Note& note : notes_) journal.ledger().append(note);
  }

  std::nullopt_t discard(const StepRecord& record) {
    write([&](Journal& journal) {
      if (ahead_.empty()) journal.ledger().append_discarded(record);
      append_notes(journal);
    });
    return std::nullopt;
  }

  /// Writes a step to the ledger, or compares it with the one that is there. Returns whether it stands.
  bool enter(const StepRecord& record) {
    const bool recorded = !ahead_.empty();
    const bool differs = recorded && ahead_.front() != record.chain;
    if (differs && config_.guard.action != GuardAction::record) {
      stop(Exit::inconclusive, record.step,
           fmt::format(
               "step {} came out differently from the ledger, so a device is faulty, in this launch or in the one "
               "that recorded it",
               record.step));
      discard(record);
      return false;
    }
    // The record of a step must show the replicas that the run goes on with.
    const bool branches = differs || (recorded && troubled_ && result_.exit == Exit::done);
    if (branches) {
      console_.say("alarm: step {} is not as the ledger has it; going on along a new branch", record.step);
      schedule_.notice_trouble();
      ahead_.clear();
    }
    write([&](Journal& journal) {
      if (branches) journal.roll_back_to(record.step - 1);
      if (ahead_.empty()) journal.ledger().append(record);
      append_notes(journal);
    });
    notes_.clear();
    if (!ahead_.empty()) ahead_.pop_front();
    return true;
  }

  /// Stores the present state, from a replica that holds it.
  void checkpoint() {
    if (holders_.empty() || checkpointed_ == result_.step) return;
    checkpointed_ = result_.step;
    if (schedule_.approaches_focus(result_.step)) pinned_.insert(result_.step);
    const int holder = holders_.front();
    HostState fetched;
    if (holder != kWriter) {
      stepper_->copy_state(fetched);
      group_.broadcast(std::as_writable_bytes(std::span(fetched.values)), holder);
    }
    write([&](Journal& journal) {
      if (journal.has_checkpoint(result_.step)) return;
      if (holder == kWriter) {
        stepper_->copy_state(journal.stage());
      } else {
        journal.stage() = std::move(fetched);
      }
      journal.save(result_.step, result_.state, chain_, group_.seats()[holder].device, pinned_);
    });
  }

  void validate() {
    const Split& split = plan_.data->validation();
    if (split.predictions() == 0 || holders_.empty()) return;
    const double loss = split_loss(config_, stepper_->backend(), stepper_->weights(), split, group_, holders_);
    result_.validation_loss = loss;
    console_.say("step {}: validation loss {:.4f} over {}", result_.step, loss, counted(split.predictions(), "token"));
    write([&](Journal& journal) {
      journal.ledger().append(Note{result_.step, "validation", to_json(Value::map({{"loss", loss}}))});
    });
  }

  void time_step(double seconds) {
    timed_seconds_ += seconds;
    timed_tokens_ += config_.train.microbatches * config_.train.microbatch_size * config_.model.context;
    result_.tokens_per_second = static_cast<double>(timed_tokens_) / timed_seconds_;
  }

  void report(const StepRecord& record, bool first) {
    if (!first && record.step != plan_.last_step() && since_report_.seconds() < 1) return;
    since_report_ = {};
    const std::string speed =
        result_.tokens_per_second ? fmt::format("  {:.0f} tokens/s", *result_.tokens_per_second) : "";
    const std::string outcome =
        record.skipped ? "skipped" : fmt::format("loss {:.4f}  grad norm {:.3f}", record.loss, record.grad_norm);
    const std::string scale =
        config_.train.precision == Type::fp16 ? fmt::format("  loss scale {:.0f}", record.loss_scale) : "";
    console_.say("step {}/{}  {}  lr {:.2e}{}{}", record.step, config_.train.steps, outcome, record.learning_rate,
                 scale, speed);
  }

  RunPlan& plan_;
  const Config& config_;
  Group& group_;
  Referee& referee_;
  const Console& console_;
  std::optional<Stepper> stepper_;
  std::optional<Journal> journal_;

  TrainResult result_;
  Digest chain_ = 0;
  std::deque<Digest> ahead_;
  /// The members whose replica is the run's present state.
  std::vector<int> holders_;
  /// Of the step under way.
  bool troubled_ = false;
  std::vector<Note> notes_;
  int64_t skips_in_a_row_ = 0;

  CheckpointSchedule schedule_;
  std::set<int64_t> pinned_;
  int64_t checkpointed_ = -1;

  double timed_seconds_ = 0;
  int64_t timed_tokens_ = 0;
  Stopwatch since_report_;
};

}  // namespace

TrainResult train(RunPlan& plan, Group& group, Backend& backend, Referee& referee, const Console& console,
                  const std::string& version) {
  if (const auto failing = failing_gpus(backend, plan.config, group); !failing.empty()) {
    throw SharedError(Exit::hardware, join(failing, "; ") + "; nothing was trained, and --exclude leaves a device out");
  }
  const LaunchRecord launch{.unix_time = std::time(nullptr),
                            .version = version,
                            .replay_class = plan.replay_class,
                            .backend = backend.name(),
                            .drill = plan.request.drill,
                            .seats = group.seats(),
                            .setup = to_setup(plan.config),
                            .arguments = plan.request.arguments()};
  return Loop(plan, group, backend, referee, console).run(launch);
}

}  // namespace lockstep
