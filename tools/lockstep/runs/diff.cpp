#include "triage/run/diff.h"

#include "tools/lockstep/job.h"

namespace lockstep {
namespace {

class Diff : public Command {
 public:
  Help help() const override {
    return {"diff", "Find the first step, microbatch and tensor at which two runs part", "lockstep diff runs/a runs/b"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RUN", first_, "One run");
    arguments.required("OTHER", second_, "The other");
  }

  Exit run(Job& job) override {
    return job.once([&] {
      const Divergence difference = diff_runs(RunFolder::existing(first_), RunFolder::existing(second_));
      job.print(to_value(difference), describe(difference));
      return difference.step ? Exit::inconclusive : Exit::done;
    });
  }

 private:
  std::string first_;
  std::string second_;
};

}  // namespace

std::unique_ptr<Command> diff_subcommand() { return std::make_unique<Diff>(); }

}  // namespace lockstep
