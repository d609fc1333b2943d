#include "triage/triage.h"

#include "tools/lockstep/job.h"

namespace lockstep {
namespace {

class Triage : public Command {
 public:
  Help help() const override {
    return {"triage", "Replay a run and find the device that miscomputed", "lockstep triage runs/a --steps 1000:1100",
            true};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RUN", target_, "A run, or one of its checkpoints for the stretch after that");
    arguments.optional("--steps", steps_, "A:B", "The steps to check, both ends included (default: all)");
    arguments.integer("--rank", rank_, 0, 1 << 30, "Replay only this rank's share where the state is at hand");
    arguments.flag("--live", live_, "Search this launch's own devices, by halves");
    arguments.repeated("--data", data_, "PATH", "Where the training data is now; may be repeated");
  }

  Exit run(Job& job) override {
    job.take_devices();
    Backend& backend = job.start_backend(job.world());
    TriageRequest request{target_, {}, rank_, live_, data_, job.is_drill()};
    job.world().together([&] {
      if (steps_) request.steps = parse_step_range(*steps_);
      if (steps_ && !request.steps) refuse("--steps {}: expected a step or a range, such as 37, 37:50 or 37:", *steps_);
      if (live_ && rank_) refuse("--rank picks from the record and --live searches this launch; give one of them");
    });
    const Report report =
        triage(request, job.world(), backend, job.console(), [&](const Config& config) { job.check_faults(config); });
    return job.once([&] {
      job.print(to_value(report), describe(report));
      return exit_for(report.verdict);
    });
  }

 private:
  std::string target_;
  std::optional<std::string> steps_;
  std::optional<int64_t> rank_;
  bool live_ = false;
  std::vector<std::string> data_;
};

}  // namespace

std::unique_ptr<Command> triage_subcommand() { return std::make_unique<Triage>(); }

}  // namespace lockstep
