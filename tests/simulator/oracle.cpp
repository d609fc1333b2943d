#include "tests/simulator/oracle.h"

#include "kernels/support/hash.h"
#include "trainer/inference/scorer.h"
#include "trainer/step/stepper.h"

#include "checkpoint/run/rewind.h"
namespace lockstep::simulator {
namespace {

/// One sound device, with no loop, guard or ledger.
class SoundRun {
 public:
  SoundRun(const Scenario& scenario, const Files& files) : config_(read_config(files.config(), scenario.recipe)) {
    complete(config_);
    stepper_.emplace(config_, *backend_, data_.emplace(config_));
    stepper_->restore(initial_state(config_));
    states.push_back(stepper_->replica().state);
    for (int64_t step = 1; step <= kSteps; ++step) states.push_back(take_plain_step(*stepper_, *alone_, step).state);
    SplitScorer scorer(config_, *backend_, stepper_->weights(), data_->validation(), *alone_);
    std::vector<ScoreTask> tasks(scorer.batches());
    for (int64_t batch = 0; auto& task : tasks) task.batch = batch++;
    validation_loss = scorer.mean(*scorer.score(tasks, [] { return false; }));
  }

  /// A skipped step leaves the weights as they were, so the state after it serves too.
  bool overflows(const HostState& state, int64_t step) {
    stepper_->restore(state);
    return take_plain_step(*stepper_, *alone_, step).skipped;
  }

  std::vector<Digest> states;
  double validation_loss = 0;

 private:
  Config config_;
  std::unique_ptr<Backend> backend_ = make_cpu_backend("auto", 1);
  std::unique_ptr<Group> alone_ = solo_group({});
  std::optional<Dataset> data_;
  std::optional<Stepper> stepper_;
};

class Play {
 public:
  Play(const Scenario& scenario, const Files& files)
      : scenario_(scenario), cluster_(scenario, files), sound_(scenario, files), run_(folder_.path() / "run") {}

  Outcome run() {
    for (const Event& event : scenario_.events) {
      try {
        take(event);
      } catch (const Error& error) {
        check_error(error, event);
      }
    }
    const bool has_struck = !cluster_.strikes().empty() || scenario_.has_other_data;
    outcome_.labels.push_back(!has_struck ? "training: no fault changed a bit" : "training: " + training_);
    if (is_beyond_) outcome_.labels.emplace_back("half or more err alike");
    if (was_fooled_) outcome_.labels.emplace_back("two devices agreed on the same wrong bits");
    return outcome_;
  }

 private:
  void take(const Event& event) {
    if (event.kind == Event::Kind::train) return train(event, event.devices);
    if (!RunFolder(run_).holds_run()) return;
    const RunFolder folder(run_);
    const Ledger ledger(folder.ledger());
    const int64_t step = std::clamp(event.number, ledger.origin().step, ledger.last_step());
    if (event.kind == Event::Kind::rewind) return void(rewind_run(folder, step));
    if (event.kind == Event::Kind::repair) return repair(event);
    if (event.kind != Event::Kind::fork) {
      if (ledger.last_attempted_step() > ledger.origin().step)
        triage({event.kind, event.devices, {}, std::max(step, ledger.origin().step + 1), event.residence});
      return;
    }
    const std::vector<int64_t> steps = folder.checkpoint_steps();
    if (steps.empty() || steps.front() > step) return;
    const int64_t parent = *(std::ranges::upper_bound(steps, step) - 1);
    if (const auto wrong = first_wrong_step(); wrong <= parent) inherited_ = wrong;
    from_ = folder.checkpoint(parent);
    run_ = folder_.path() / "fork";
  }

  void repair(const Event& event) {
    if (!report_ || !report_->unseen_before.empty()) return;
    const auto first = std::ranges::find(report_->findings, false, &Finding::in_replay);
    if (first == report_->findings.end()) return;
    rewind_run(RunFolder(run_), first->step - 1);
    std::vector<int> devices = event.devices;
    std::erase_if(devices, [&](int device) { return names(report_->findings, device_name(device)); });
    const std::string before = training_;
    train(event, devices);
    training_ = before;
  }

  void train(const Event& event, std::vector<int> devices) {
    const auto branches = [&] { return RunFolder(run_).holds_run() ? Ledger(RunFolder(run_).ledger()).branches() : 0; };
    const int64_t branches_before = branches();
    weigh_assumption(devices, Fleet(run_).standings());
    const std::optional<TrainResult> result = cluster_.train(run_, from_, devices, event);
    weigh_assumption(devices, Fleet(run_).standings());
    check_stored();
    if (!result) return;
    const int64_t wrong = first_wrong_step();
    say(pack(result->exit, result->state, result->verified, result->findings, result->unaudited, result->reason));
    check_named(result->findings);
    if (std::max<int64_t>(wrong, 1) <= result->step && !is_in(result->taken_on_trust, wrong))
      claims_too_much("training leaves a wrong step off its list", wrong);
    if (result->exit != Exit::done && result->exit != Exit::reproducible && cluster_.strikes().empty() &&
        !scenario_.has_other_data)
      violate("a sound run stops", result->reason);
    if (result->exit == Exit::reproducible) check_overflow(result->stopped_at);
    if (result->step == kSteps && wrong > kSteps && result->is_validation_verified && result->validation_loss &&
        std::bit_cast<Digest>(*result->validation_loss) != std::bit_cast<Digest>(sound_.validation_loss) &&
        !std::isnan(sound_.validation_loss))
      claims_too_much("a wrong validation loss is verified", 0);

    const bool heals = std::ranges::count(event.settings, "guard.action=heal") > 0;
    // After a rollback the step may have been spoiled anew.
    if (heals && result->exit == Exit::done && branches() == branches_before && !inherited_)
      check_audit(*result, wrong);
    has_findings_ |= !result->findings.empty();
    training_ = result->exit == Exit::inconclusive   ? "undecided"
                : result->exit == Exit::reproducible ? "diverged"
                : result->exit != Exit::done         ? (heals ? "stopped" : "stopped, as guard.action asks")
                : wrong <= kSteps                    ? "ended on wrong bits that it lists as not verified"
                : has_findings_                      ? "healed"
                                                     : "ended on the right bits with no finding";
  }

  /// The work of a convicted device is audited or listed.
  void check_audit(const TrainResult& result, int64_t wrong) {
    const std::set<std::string> struck = struck_at(wrong);
    for (const Finding& finding : result.findings) {
      if (finding.seat && finding.step >= wrong && wrong > 0 && !scenario_.has_other_data &&
          struck == std::set{finding.seat->device.name} && !covers(result.unaudited, wrong) && !is_alone_)
        violate("a convicted device's wrong step is neither healed nor listed as unaudited",
                fmt::format("step {}", wrong));
    }
  }

  void check_stored() {
    for (const Standing& standing : Fleet(run_).standings())
      check_named({{.seat = Seat{0, standing.device}, .evidence = standing.reason}});
    if (!RunFolder(run_).holds_run()) return;
    const Ledger ledger(RunFolder(run_).ledger());
    ledger.require_whole();
    // A fork's state 0 is listed apart.
    const int64_t wrong = first_wrong_step();
    if (ledger.verified_step() >= std::max<int64_t>(wrong, 1) && !(inherited_ && wrong == 0))
      claims_too_much("the ledger has a wrong step as verified", wrong);
  }

  void triage(const Event& event) {
    weigh_assumption(event.devices, {});
    const Report& report = report_.emplace(cluster_.triage(run_, event));
    say(pack(report.verdict, report.findings, report.steps, report.reasons.size()));
    weigh_assumption(event.devices, {}, count_culprits(report.findings));
    check_named(report.findings);
    outcome_.labels.push_back(fmt::format("triage: {}", name_of(report.verdict)));
    const bool is_sound = cluster_.strikes().empty() && !scenario_.has_other_data;
    if (report.verdict == Verdict::damaged ||
        (is_sound && !report.reasons.empty() && event.devices.size() > 1 && event.residence != Residence::streamed))
      violate("triage doubts what is sound", join(report.reasons, "; "));
    const int64_t wrong = first_wrong_step();
    const auto is_listed = [&] {
      const auto has_it = [&](const SelfChecked& own) { return is_in(own.steps, wrong); };
      return is_in(report.taken_on_trust, wrong) || covers(report.unchecked, wrong) ||
             covers(report.unseen_before, wrong) || std::ranges::any_of(report.self_checked, has_it);
    };
    if (report.verdict == Verdict::reproducible && report.anomaly->from_verified_state && wrong < report.anomaly->step)
      claims_too_much("an anomaly's state is not verified", wrong);
    if (report.verdict == Verdict::reproducible && !Ledger(RunFolder(run_).ledger()).step(report.anomaly->step).skipped)
      violate("reproducible is said of what the model does not do", "in triage");
    if (report.steps.empty() || is_listed()) return;
    if ((report.verdict == Verdict::clean || report.verdict == Verdict::reproducible) &&
        wrong <= report.steps.back().last)
      claims_too_much("a wrong step is clean", wrong);
    if (report.last_good_checkpoint >= wrong) claims_too_much("a wrong checkpoint is good", wrong);
  }

  void check_overflow(int64_t step) {
    if (!sound_.overflows(read_checkpoint(RunFolder(run_).checkpoint(step)).state, step) && !scenario_.has_other_data)
      claims_too_much("reproducible is said of what the model does not do", step);
  }

  void check_error(const Error& error, const Event& event) {
    say(pack(error.exit()));
    const std::string message = error.what();
    const auto has_struck = [&](const char* op) { return std::ranges::count(cluster_.strikes(), op, &Strike::op) > 0; };
    const bool blames_data = error.exit() == Exit::bad_input && scenario_.has_other_data &&
                             message.find(".txt: gives other") != std::string::npos;
    const bool blames_host = error.exit() == Exit::inconclusive && has_struck(kInitialisation);
    const bool blames_copy = error.exit() == Exit::hardware && !cluster_.strikes().empty() &&
                             message.find("was not written") != std::string::npos;
    if (!blames_data && !blames_host && !blames_copy) violate("an error has no cause", message);
    if (event.kind == Event::Kind::train) training_ = blames_host ? "undecided" : "stopped";
    check_stored();
  }

  void check_named(const std::vector<Finding>& findings) {
    for (const Finding& finding : findings) {
      const bool is_sound =
          finding.seat ? std::ranges::count(cluster_.strikes(), finding.seat->device.name, &Strike::device) == 0
                       : cluster_.strikes().empty();
      const auto was_struck = [&](const std::string& end) {
        return std::ranges::count(cluster_.strikes(), end, &Strike::device) > 0;
      };
      if (finding.site == Site::transport && finding.evidence.find("a piece of") != std::string::npos &&
          !finding.seat && std::ranges::none_of(finding.ends, was_struck))
        violate("a sound link is named", lockstep::describe(finding));
      if (is_sound && !is_beyond_) violate("a sound device is named", lockstep::describe(finding));
    }
  }

  /// Devices with a fault in the same op may err alike. One faulty device is to be dealt with however few there are.
  void weigh_assumption(const std::vector<int>& devices, const std::vector<Standing>& standings, int64_t benched = 0) {
    const auto members =
        std::ranges::count_if(devices, [&](int d) { return !standing_of({device_name(d)}, standings).quarantined; });
    is_alone_ |= members == 1;
    for (const Fault& fault : scenario_.faults) {
      std::set<std::string> alike;
      for (const Fault& other : scenario_.faults) {
        if (other.op == fault.op && !standing_of({other.device}, standings).quarantined) alike.insert(other.device);
      }
      const int64_t others = std::min(benched, std::ssize(scenario_.faults) - std::ssize(alike));
      is_beyond_ |= alike.size() > 1 && 2 * std::ssize(alike) >= members - others;
    }
  }

  std::set<std::string> struck_at(int64_t step, const std::string& op = "") const {
    std::set<std::string> devices;
    for (const Strike& strike : cluster_.strikes()) {
      if (strike.step == step && (op.empty() || strike.op == op)) devices.insert(strike.device);
    }
    return devices;
  }

  /// Work is checked by a second device and not by half of them, so two that get the same wrong bits can pass. Those
  /// are counted.
  void claims_too_much(const std::string& promise, int64_t step) {
    const bool has_pair =
        std::ranges::any_of(scenario_.faults, [&](const Fault& fault) { return struck_at(step, fault.op).size() > 1; });
    was_fooled_ |= has_pair && !is_beyond_;
    if (!has_pair) violate(promise, fmt::format("step {}", step));
  }

  /// Beyond the last step if there is none.
  int64_t first_wrong_step() const {
    if (inherited_ || !RunFolder(run_).holds_run()) return inherited_.value_or(kSteps + 1);
    const Ledger ledger(RunFolder(run_).ledger());
    for (int64_t step = ledger.origin().step; step <= ledger.last_step(); ++step) {
      if (ledger.state_at(step) != sound_.states[step]) return step;
    }
    return kSteps + 1;
  }

  /// Step 1 takes in the making of state 0.
  static bool is_in(const std::vector<StepRange>& list, int64_t step) {
    return covers(list, step) || (step == 0 && covers(list, 1));
  }
  static bool names(const std::vector<Finding>& findings, const std::string& device) {
    return std::ranges::any_of(findings, [&](const Finding& f) { return f.seat && f.seat->device.name == device; });
  }
  void violate(const std::string& promise, const std::string& how) {
    outcome_.violations.push_back(promise + ": " + how);
  }
  void say(const Bytes& said) { outcome_.transcript = hash_bytes(said, outcome_.transcript); }

  const Scenario& scenario_;
  ScratchFolder folder_;
  Cluster cluster_;
  SoundRun sound_;
  Path run_;
  std::optional<Path> from_;
  /// The first wrong step of the run that this one was forked from.
  std::optional<int64_t> inherited_;
  std::optional<Report> report_;
  std::string training_ = "stopped";
  bool has_findings_ = false, is_alone_ = false, is_beyond_ = false, was_fooled_ = false;
  Outcome outcome_;
};

}  // namespace

Outcome play(const Scenario& scenario, const Files& files) { return Play(scenario, files).run(); }

}  // namespace lockstep::simulator
