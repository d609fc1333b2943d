#include "triage/diagnosis/reproduce.h"

#include "tools/lockstep/job.h"

namespace lockstep {
namespace {

constexpr double kDefaultSeconds = 2;
constexpr double kConfidence = 0.99;

/// What one device made of the reproducer.
struct Answer {
  int64_t tries = 0;
  int64_t failures = 0;
  std::optional<Difference> difference;
  /// Why it could not be tried.
  std::string obstacle;
  auto fields() { return std::tie(tries, failures, difference, obstacle); }
};

Answer try_here(const Reproducer& file, Backend& backend, const Seat& seat, double seconds) {
  Case posed(file.posed);
  if (const auto obstacle = prepare_for(file, posed, backend)) return {0, 0, {}, *obstacle};
  const Stopwatch watch;
  const Trial trial = try_case(posed, backend, seat, file.step,
                               [&](const Trial& t) { return t.tries == 0 || watch.seconds() < seconds; });
  return {trial.tries, trial.failures, difference_in(posed, trial.observed), ""};
}

class Reproduce : public Command {
 public:
  Help help() const override {
    return {"reproduce", "Run a reproducer again and again on every rank's device",
            "lockstep reproduce fault.h5 --duration 10m", true};
  }

  void declare(Arguments& arguments) override {
    arguments.required("FILE", path_, "A file from triage --reproducer");
    arguments.duration("--duration", seconds_, "How long to go on (default: 2s)");
  }

  Exit run(Job& job) override {
    job.take_devices();
    Group& world = job.world();
    Reproducer file;
    world.run_checked([&] {
      if (world.index() == 0) file = read_reproducer(path_);
    });
    file = world.share(file, 0);
    Backend& backend = job.start_backend(world);
    Answer own;
    world.run_checked([&] { own = try_here(file, backend, world.self(), seconds_.value_or(kDefaultSeconds)); });
    const std::vector<Answer> answers = world.gather(own);
    return job.once([&] { return tell(job, file, answers); });
  }

 private:
  static Exit tell(const Job& job, const Reproducer& file, const std::vector<Answer>& answers) {
    const std::string address = Case(file.posed).op().address.text();
    Value devices = Value::list();
    Value findings = Value::list();
    std::string lines;
    int64_t tries = 0;
    int64_t failures = 0;
    bool has_obstacle = false;
    for (size_t i = 0; i < answers.size(); ++i) {
      const Answer& a = answers[i];
      const Seat& seat = job.world().seats()[i];
      const Rate rate = rate_of(a.failures, a.tries, kConfidence);
      tries += a.tries;
      failures += a.failures;
      has_obstacle |= !a.obstacle.empty();
      const std::string evidence =
          !a.obstacle.empty() ? "not tried: " + a.obstacle
                              : fmt::format("{} of {} failed; {:.3g}% to {:.3g}%, with 99% confidence", a.failures,
                                            counted(a.tries, "try", "tries"), 100 * rate.low, 100 * rate.high);
      lines += fmt::format("  {}: {}\n", describe(seat.device), evidence);
      const Value difference = a.difference ? to_value(*a.difference) : Value();
      devices.push(Value::map({{"device", seat.device.name},
                               {"rank", seat.rank},
                               {"tries", a.tries},
                               {"failures", a.failures},
                               {"rate", a.tries > 0 ? Value(rate.value()) : Value()},
                               {"low", rate.low},
                               {"high", rate.high},
                               {"difference", difference}}));
      if (!a.difference) continue;
      lines += "    " + describe(*a.difference) + "\n";
      Value finding =
          to_value(Finding{.seat = seat, .step = file.step, .op = address, .evidence = evidence, .in_replay = true});
      finding.set("difference", difference);
      findings.push(finding);
    }
    // Devices that are all wrong in the same bits every time are more likely to run other software than to be broken.
    const bool all_alike =
        answers.size() > 1 && failures == tries && std::ranges::all_of(answers, [&](const Answer& a) {
          return pack(a.difference) == pack(answers.front().difference);
        });
    const Verdict verdict = failures > 0   ? (all_alike ? Verdict::inconclusive : Verdict::hardware)
                            : has_obstacle ? Verdict::incomparable
                                           : Verdict::clean;
    const std::string headline = verdict == Verdict::hardware ? "HARDWARE FAULT  {} gives wrong bits\n"
                                 : verdict == Verdict::clean  ? "CLEAN  {} gave the expected bits every time\n"
                                 : verdict == Verdict::incomparable
                                     ? "INCOMPARABLE  {} cannot be tried on every device\n"
                                     : "INCONCLUSIVE  every device gets {} wrong alike, which points to the software\n";
    job.print(Value::map({{"verdict", name_of(verdict)},
                          {"findings", findings},
                          {"op", address},
                          {"tries", tries},
                          {"failures", failures},
                          {"failure_rate",
                           tries > 0 ? Value(static_cast<double>(failures) / static_cast<double>(tries)) : Value()},
                          {"devices", devices},
                          {"synthetic", file.synthetic},
                          {"drill", job.is_drill()}}),
              fmt::format(fmt::runtime(headline), address) + lines + (job.is_drill() ? drill_line() : ""));
    return exit_for(verdict);
  }

  std::string path_;
  std::optional<double> seconds_;
};

}  // namespace

std::unique_ptr<Command> reproduce_subcommand() { return std::make_unique<Reproduce>(); }

}  // namespace lockstep
