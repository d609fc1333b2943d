#include <cmath>
#include <deque>

#include "checkpoint/run/events.h"
#include "tools/lockstep/job.h"

namespace lockstep {
namespace {

Value to_value(const StepRecord& record, const LaunchRecord& launch) {
  const auto execution = [&](const Execution& e) {
    const Result& result = e.result;
    const auto in_range = [&](const Value& value) { return result.out_of_range ? Value() : value; };
    Value value = Value::map({{"microbatch", e.microbatch},
                              {"device", launch.seat(e.rank).device.name},
                              {"rank", e.rank},
                              {"digest", hex(result.digest)},
                              {"tokens", hex(result.tokens)},
                              {"loss", in_range(static_cast<double>(result.loss))},
                              {"grad_norm", in_range(result.norm)},
                              {"out_of_range", result.out_of_range}});
    if (!record.answers) return value;
    const Answered& answer = record.answers->at(e.microbatch);
    merge(value, Value::map({{"request", parse_json(answer.request.id, "an id")},
                             {"answer", Value::list_of(answer.tokens)},
                             {"loss", Value()},
                             {"grad_norm", Value()}}));
    return value;
  };
  const auto replica = [&](const RankRecord& rank) {
    return Value::map({{"device", launch.seat(rank.rank).device.name},
                       {"rank", rank.rank},
                       {"weights", hex(rank.after_compute.weights)},
                       {"sum", hex(rank.sum)},
                       {"state", hex(rank.after_update.state)}});
  };
  return Value::map({{"step", record.step},
                     {"state", hex(record.state)},
                     {"chain", hex(record.chain)},
                     {"loss", record.loss},
                     {"grad_norm", record.grad_norm},
                     {"lr", record.learning_rate},
                     {"loss_scale", static_cast<double>(record.loss_scale)},
                     {"skipped", record.skipped},
                     {"microbatches", Value::list_of(record.microbatches, execution)},
                     {"rechecks", Value::list_of(record.rechecks, execution)},
                     {"replicas", Value::list_of(record.ranks, replica)}});
}

std::string to_line(const StepRecord& record) {
  if (record.answers) {
    return fmt::format("step {}  {}  {}  {}\n", record.step, counted(std::ssize(*record.answers), "answer"),
                       counted(std::ssize(record.rechecks), "check"), counted(std::ssize(record.ranks), "device"));
  }
  const std::string outcome = record.skipped ? "skipped"
                              : std::isnan(record.grad_norm)
                                  ? fmt::format("loss {:.4f}", record.loss)
                                  : fmt::format("loss {:.4f}  grad norm {:.4f}", record.loss, record.grad_norm);
  return fmt::format("step {}  state {}  {}  lr {:.2e}  {}\n", record.step, hex(record.state), outcome,
                     record.learning_rate, counted(std::ssize(record.ranks), "device"));
}

class Log : public Command {
 public:
  Help help() const override {
    return {"log", "Print a run's steps, with its launches, alarms, rollbacks and triages",
            "lockstep log runs/a --steps 1030:1040"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RUN", run_, "The run");
    arguments.optional("--steps", steps_, "A:B", "Only these steps, both ends included");
    arguments.flag("--events", only_events_, "Only what happened besides the steps, which --json otherwise leaves out");
  }

  Exit run(Job& job) override {
    return job.once([&] {
      const std::optional<StepRange> asked = steps_ ? parse_step_range(*steps_) : StepRange();
      if (!asked) refuse("--steps {}: expected a step or a range, such as 37, 37:50 or 37:", *steps_);
      const RunFolder folder = RunFolder::existing(run_);
      const Ledger ledger(folder.ledger(), steps_ ? Ledger::Reading::indexed : Ledger::Reading::whole);
      const StepRange held{ledger.origin().step + 1, ledger.last_step()},
          shown{std::max(asked->first, held.first), std::min(asked->last, held.last)};
      std::deque<RunEvent> events;
      for (RunEvent& event : only_events_ || !job.wants_json() ? events_of(folder) : std::vector<RunEvent>()) {
        if (asked->contains(event.step) || asked->contains(event.after_step) || event.after_step + 1 == asked->first)
          events.push_back(std::move(event));
      }
      if (steps_ && shown.last < shown.first && events.empty() && !ledger.damage())
        refuse("--steps {}: {} has {}", *steps_, run_, describe(merged({held})));
      const auto print_events_before = [&](int64_t step) {
        for (; !events.empty() && events.front().after_step < step; events.pop_front())
          job.print(events.front().facts, describe(events.front()) + "\n");
      };
      for (int64_t step = shown.first; step <= shown.last && !only_events_; ++step) {
        print_events_before(step);
        const StepRecord record = ledger.step(step);
        job.print(job.wants_json() ? to_value(record, ledger.launch_of(step)) : Value(), to_line(record));
      }
      print_events_before(StepRange::kOpen);
      ledger.require_whole();
      return Exit::done;
    });
  }

 private:
  std::optional<std::string> steps_;
  bool only_events_ = false;
  std::string run_;
};

}  // namespace

std::unique_ptr<Command> log_subcommand() { return std::make_unique<Log>(); }

}  // namespace lockstep
