#include "triage/run/inspect.h"

#include "tools/lockstep/job.h"

namespace lockstep {
namespace {

class Inspect : public Command {
 public:
  Help help() const override {
    return {"inspect", "Show what a run or checkpoint holds, and check every hash", "lockstep inspect runs/a"};
  }

  void declare(Arguments& arguments) override { arguments.required("RUN", target_, "A run or a checkpoint"); }

  Exit run(Job& job) override {
    return job.once([&] {
      const Inspection inspection = inspect(target_);
      job.print(to_value(inspection), describe(inspection));
      return exit_for(inspection.verdict());
    });
  }

 private:
  std::string target_;
};

}  // namespace

std::unique_ptr<Command> inspect_subcommand() { return std::make_unique<Inspect>(); }

}  // namespace lockstep
