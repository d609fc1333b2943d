#include <random>

#include "tools/lockstep/assessment.h"
#include "triage/fleet/links/analysis.h"
#include "triage/fleet/links/measure.h"

namespace lockstep {
namespace {

class Links : public Command {
 public:
  Help help() const override {
    return {"links", "Time and check collectives, and name the host or link that is slow",
            "mpirun --map-by node lockstep links --duration 10m --trials links.jsonl", true};
  }

  void declare(Arguments& arguments) override {
    arguments.duration("--duration", seconds_, "How long to go on (default: 30s)");
    arguments.optional("--include", request_.include, "HOST",
                       "Hold it in every subset, to confirm a suspicion or a repair");
    arguments.optional("--trials", file_, "FILE",
                       "Add the trials to it and analyse all; one process alone only analyses it");
    arguments.probability("--effect", question_.effect, "The slowdown to state the trials needed for (default: 0.003)");
    arguments.integer("--kib", kib_, 1, 1 << 22, "The size of a collective (default: 1 MiB on CPUs, 256 MiB on GPUs)");
  }

  Exit run(Job& job) override {
    const bool measures = job.world().size() > 1;
    std::vector<fleet::LinkTrial> trials;
    job.once([&] {
      if (!measures && !file_) refuse("links needs two or more ranks under mpirun, or --trials FILE to analyse");
      if (file_ && measures) File::edit(*file_);
      if (file_) trials = fleet::read_link_trials(*file_);
      // What a host did before its repair says nothing of it now.
      if (measures && request_.include) trials.clear();
      return Exit::done;
    });
    if (measures) measure(job, trials);
    question_.only = request_.include;
    fleet::Assessment assessment;
    job.once([&] {
      assessment = fleet::analyse_links(trials, question_);
      return Exit::done;
    });
    return conclude(job, assessment);
  }

 private:
  void measure(Job& job, std::vector<fleet::LinkTrial>& trials) {
    job.take_devices();
    Group& world = job.world();
    Backend& backend = job.start_backend(world, 1);
    request_.seconds = seconds_.value_or(request_.seconds);
    request_.bytes = kib_.value_or(0) << 10;
    request_.seed = world.share<uint64_t>(std::random_device()(), 0);
    request_.is_crowded = job.shares_cores();
    request_.drill = job.is_drill();
    fleet::test_links(request_, world, backend, [&](const std::vector<fleet::LinkTrial>& round) {
      job.once([&] {
        if (file_) fleet::append_link_trials(*file_, round);
        trials.insert(trials.end(), round.begin(), round.end());
        return Exit::done;
      });
    });
  }

  fleet::LinkTestRequest request_;
  fleet::LinkQuestion question_;
  std::optional<double> seconds_;
  std::optional<std::string> file_;
  std::optional<int64_t> kib_;
};

}  // namespace

std::unique_ptr<Command> links_subcommand() { return std::make_unique<Links>(); }

}  // namespace lockstep
