#include <algorithm>

#include "tools/lockstep/job.h"
#include "trainer/loop.h"
#include "triage/report.h"
#include "triage/run_referee.h"

namespace lockstep {
namespace {

Value to_json_result(const TrainResult& result, const RunPlan& plan) {
  Value incidents = Value::list();
  for (const Note& note : result.earlier_incidents)
    incidents.push(parse_json(note.json, plan.folder.ledger().string()));
  for (const Finding& finding : result.findings) incidents.push(to_value(finding));
  return Value::map({{"step", result.step},
                     {"state", hex(result.state)},
                     {"train_loss", result.train_loss},
                     {"validation_loss", result.validation_loss},
                     {"tokens_per_second", result.tokens_per_second},
                     {"incidents", incidents},
                     {"quarantined", Value::list()},
                     {"unaudited", Value::list()},
                     {"skipped_steps", result.skipped_steps},
                     {"reason", result.reason.empty() ? Value() : Value(result.reason)},
                     {"run", plan.folder.root().string()},
                     {"drill", plan.request.drill}});
}

std::string next_steps(const TrainResult& result, const RunPlan& plan) {
  const std::string run = shell_word(plan.folder.root().string());
  if (result.exit == Exit::done && result.findings.empty()) return "";
  // A device that was caught once may have gone wrong unseen before, so triage comes first.
  std::string text = report_line("next", "lockstep triage " + run);
  if (result.exit == Exit::inconclusive)
    text += report_line("", fmt::format("lockstep rewind {} {}", run, result.stopped_at - 1));
  if (result.exit == Exit::hardware)
    text += report_line("", train_command(plan.request.arguments(), plan.folder.root(), result.findings));
  return text;
}

std::string to_text(const TrainResult& result, const RunPlan& plan) {
  std::string text;
  for (const Finding& finding : result.findings) text += describe(finding);
  if (!result.reason.empty())
    text += (result.exit == Exit::reproducible ? "REPRODUCIBLE  " : "INCONCLUSIVE  ") + result.reason + "\n";
  text += fmt::format("{}  at step {}, state {}\n", result.exit == Exit::done ? "DONE" : "STOPPED", result.step,
                      hex(result.state));
  if (result.train_loss) {
    text += report_line(
        "loss", fmt::format("{:.4f} in training", *result.train_loss) +
                    (result.validation_loss ? fmt::format(", {:.4f} in validation", *result.validation_loss) : ""));
  }
  if (result.tokens_per_second) text += report_line("speed", fmt::format("{:.0f} tokens/s", *result.tokens_per_second));
  return text + (plan.request.drill ? drill_line() : "") + next_steps(result, plan);
}

class Train : public Command {
 public:
  Help help() const override {
    return {"train", "Train from a config, or go on with a run",
            "mpirun -np 4 lockstep train configs/quick.yaml train.steps=500 --out runs/a", true};
  }

  void declare(Arguments& arguments) override {
    arguments.required("CONFIG", request_.config_path, "A YAML config");
    arguments.repeated("OVERRIDES", request_.overrides, "KEY=VALUE", "Config keys to change");
    arguments.optional("--out", out_, "RUN", "The run's folder (default: runs/ and the config's name)");
    arguments.integer("--until", request_.until, 0, StepRange::kOpen, "Stop after this step, with a checkpoint");
    arguments.repeated("--exclude", request_.excluded, "DEVICE",
                       "Leave a device idle, such as node7/cpu3; may be repeated");
    arguments.optional("--from", from_, "CHECKPOINT", "Start a new run from another run's whole state");
    arguments.flag("--new-replay-class", request_.new_replay_class,
                   "Go on with a tensor-core run on other GPUs or another cuBLAS");
  }

  Exit run(Job& job) override {
    job.take_devices();
    Group& world = job.world();
    request_.out = out_ ? Path(*out_) : "runs" / Path(request_.config_path).stem();
    request_.from = from_;
    request_.drill = job.is_drill();
    world.together([&] { check_arguments(job); });
    const bool idle = is_excluded(world.self());
    Exit exit = Exit::done;
    world.apart([&] {
      const auto group = world.split(idle ? 1 : 0);
      if (!idle) exit = train_on(*group, job.start_backend(*group), job);
    });
    return std::ranges::max(world.gather(exit));
  }

 private:
  bool is_excluded(const Seat& seat) const {
    return std::ranges::any_of(request_.excluded,
                               [&](const std::string& word) { return names_device(word, seat.device); });
  }

  void check_arguments(const Job& job) const {
    if (request_.out.empty()) refuse("--out must name a folder");
    const std::vector<Seat>& seats = job.world().seats();
    for (const std::string& word : request_.excluded) {
      if (!is_device_word(word))
        refuse("--exclude {}: expected a device, such as cpu2 or {}", word, seats.back().device.name);
      if (std::ranges::none_of(seats, [&](const Seat& seat) { return names_device(word, seat.device); })) {
        job.console().say("warning: --exclude {}: no device of this launch has that name", word);
      }
    }
    if (std::ranges::all_of(seats, [&](const Seat& seat) { return is_excluded(seat); }))
      refuse("--exclude leaves no device to train on; add ranks, or go on on another machine");
  }

  Exit train_on(Group& group, Backend& backend, const Job& job) const {
    const Console console(group.index() == kWriter);
    RunPlan plan(request_, group, backend);
    group.together([&] { job.check_faults(plan.config); });
    const Config& config = plan.config;
    console.say("{}: {} in {}, {} a step, on {} ({})", plan.folder.root().string(),
                counted(Layout(config.model).size(), "parameter"), name_of(config.train.precision),
                counted(config.train.microbatches, "microbatch", "microbatches"), counted(group.size(), "device"),
                backend.name());
    RunReferee referee;
    const TrainResult result = train(plan, group, backend, referee, console, version());
    group.together([&] {
      if (group.index() == kWriter) job.print(to_json_result(result, plan), to_text(result, plan));
    });
    return result.exit;
  }

  TrainRequest request_;
  std::optional<std::string> out_;
  std::optional<std::string> from_;
};

}  // namespace

std::unique_ptr<Command> train_subcommand() { return std::make_unique<Train>(); }

}  // namespace lockstep
