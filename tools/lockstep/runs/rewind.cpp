#include "checkpoint/run/folder.h"
#include "tools/lockstep/job.h"
#include "trainer/workload/finding.h"

namespace lockstep {
namespace {

class Rewind : public Command {
 public:
  Help help() const override {
    return {"rewind", "Keep a run's steps up to STEP; train redoes the rest", "lockstep rewind runs/a 1036"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RUN", run_, "The run");
    arguments.integer("STEP", step_, 0, StepRange::kOpen, "The last step to keep, checkpointed or not");
  }

  Exit run(Job& job) override {
    return job.once([&] {
      const Rewound rewound = rewind_run(RunFolder::existing(run_), *step_);
      std::string text =
          fmt::format("REWOUND  to step {}\n", *step_) +
          report_line("set aside", fmt::format("{} and {}; they stay in the run as evidence",
                                               counted(rewound.abandoned_steps, "step"),
                                               counted(std::ssize(rewound.superseded_checkpoints), "checkpoint")));
      if (rewound.damaged_ledger)
        text += report_line("ledger", "cut at its damage; the whole of it is " + rewound.damaged_ledger->string());
      job.print(Value::map({{"step", step_},
                            {"abandoned_steps", rewound.abandoned_steps},
                            {"superseded", Value::list_of(rewound.superseded_checkpoints)}}),
                text);
      return Exit::done;
    });
  }

 private:
  std::string run_;
  std::optional<int64_t> step_;
};

}  // namespace

std::unique_ptr<Command> rewind_subcommand() { return std::make_unique<Rewind>(); }

}  // namespace lockstep
