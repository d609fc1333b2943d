#include <cmath>

#include "checkpoint/run/folder.h"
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
    return {"log", "Print the ledger's live branch, a line a step", "lockstep log runs/a --json"};
  }

  void declare(Arguments& arguments) override { arguments.required("RUN", run_, "The run"); }

  Exit run(Job& job) override {
    return job.once([&] {
      const Ledger ledger(RunFolder::existing(run_).ledger());
      for (int64_t step = ledger.origin().step + 1; step <= ledger.last_step(); ++step) {
        const StepRecord record = ledger.step(step);
        job.print(job.wants_json() ? to_value(record, ledger.launch_of(step)) : Value(), to_line(record));
      }
      ledger.require_whole();
      return Exit::done;
    });
  }

 private:
  std::string run_;
};

}  // namespace

std::unique_ptr<Command> log_subcommand() { return std::make_unique<Log>(); }

}  // namespace lockstep
