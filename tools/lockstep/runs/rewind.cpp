#include "checkpoint/run/rewind.h"

#include "checkpoint/run/lock.h"
#include "tools/lockstep/job.h"
#include "trainer/workload/finding.h"

namespace lockstep {
namespace {

std::string describe_set_aside(const Rewound& rewound) {
  std::vector<std::string> checkpoints;
  for (const int64_t step : rewound.superseded_checkpoints) {
    if (checkpoints.size() < 8 || step == rewound.superseded_checkpoints.back())
      checkpoints.push_back(std::to_string(step));
  }
  if (checkpoints.size() < rewound.superseded_checkpoints.size()) checkpoints.insert(checkpoints.end() - 1, "...");
  return fmt::format(
      "{}{} and {}{}", counted(rewound.abandoned_steps, "step"),
      rewound.abandoned_steps > 0 ? fmt::format(" (up to {})", rewound.step + rewound.abandoned_steps) : "",
      counted(std::ssize(rewound.superseded_checkpoints), "checkpoint"),
      checkpoints.empty() ? "" : " (" + join(checkpoints, ", ") + ")");
}

class Rewind : public Command {
 public:
  Help help() const override {
    return {"rewind", "Keep a run's steps up to STEP; train redoes the rest", "lockstep rewind runs/a 1036"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RUN", run_, "The run");
    arguments.optional("STEP", step_, "", "The last step to keep, checkpointed or not");
    arguments.flag("--dry-run", is_dry_, "Show what would be set aside or brought back, and change nothing");
    arguments.flag("--undo", undoes_, "In place of STEP: undo the last rewind, if the run has not been launched since");
  }

  Exit run(Job& job) override {
    return job.once([&] {
      if (undoes_ == step_.has_value())
        refuse("rewind: {}", undoes_ ? "--undo takes no STEP" : "STEP is required, or --undo");
      const int64_t step = undoes_ ? 0 : parse_integer(*step_).value_or(-1);
      if (step < 0) refuse("STEP must be a whole number, 0 or more, not '{}'", *step_);
      const RunFolder folder = RunFolder::existing(run_);
      const Rewound rewound =
          undoes_ ? undo_rewind(folder, is_dry_) : (is_dry_ ? plan_rewind : rewind_run)(folder, step);
      const Value checkpoints = Value::list_of(rewound.superseded_checkpoints);
      Value json = Value::map({{"step", undoes_ ? rewound.step + rewound.abandoned_steps : step},
                               {undoes_ ? "restored_steps" : "abandoned_steps", rewound.abandoned_steps},
                               {undoes_ ? "restored" : "superseded", checkpoints}});
      if (!undoes_) json.set("resumes_from", rewound.resumes_from);
      json.set("dry_run", is_dry_);
      std::string text = undoes_ ? describe_undo(rewound) : describe_rewind(rewound);
      const std::optional<std::string> holder = is_dry_ ? living_holder(folder.lock()) : std::nullopt;
      json.set("holder", holder);
      if (holder) text += report_line("caution", "the job is alive on " + *holder + "; stop it first");
      job.print(json, text);
      return Exit::done;
    });
  }

 private:
  std::string describe_undo(const Rewound& rewound) const {
    return fmt::format("{}  the rewind to step {}\n", is_dry_ ? "WOULD UNDO" : "UNDID", rewound.step) +
           report_line("brought back", describe_set_aside(rewound));
  }

  std::string describe_rewind(const Rewound& rewound) const {
    std::string text = fmt::format("{}  to step {}\n", is_dry_ ? "WOULD REWIND" : "REWOUND", rewound.step) +
                       report_line("set aside", describe_set_aside(rewound) + "; they stay in the run as evidence") +
                       report_line("resumes from", fmt::format("step {}", rewound.resumes_from));
    if (rewound.cuts_damage)
      return text +
             report_line("ledger", "cut at its damage" +
                                       (is_dry_ ? "" : "; the whole of it is " + rewound.damaged_ledger->string()));
    return is_dry_ ? text : text + report_line("to undo", command_on("rewind", run_) + " --undo");
  }

  std::string run_;
  std::optional<std::string> step_;
  bool is_dry_ = false, undoes_ = false;
};

}  // namespace

std::unique_ptr<Command> rewind_subcommand() { return std::make_unique<Rewind>(); }

}  // namespace lockstep
