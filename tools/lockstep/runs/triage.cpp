#include "triage/triage.h"

#include "checkpoint/run/events.h"
#include "tools/lockstep/assessment.h"
#include "tools/lockstep/consent.h"
#include "tools/lockstep/output_file.h"

namespace lockstep {
namespace {

Residence parse_residence(const std::string& word) {
  constexpr std::array kNames = {"whole", "sharded", "streamed"};
  const auto* name = std::ranges::find(kNames, word);
  if (name == kNames.end()) refuse("--state {}: expected whole, sharded or streamed", word);
  return static_cast<Residence>(name - kNames.begin());
}

/// A history that cannot be written must not cost the verdict.
void tell_fleet(const Report& report, const Console& console) {
  const std::optional<Path> folder = Fleet::shared_folder();
  try {
    for (const Finding& finding : report.findings) {
      if (!folder || !finding.seat) continue;
      const DeviceEvent event{
          .kind = finding.is_suspect ? DeviceEvent::Kind::suspicion : DeviceEvent::Kind::fault,
          .device = finding.seat->device,
          .reason = fmt::format("{} fault at step {}: {}", name_of(finding.site), finding.step, finding.evidence),
          .run = std::filesystem::absolute(report.run).lexically_normal(),
          .step = finding.step,
          .drill = report.drill,
          .source = "triage"};
      finding.is_suspect ? Fleet(*folder).append(event) : Fleet(*folder).append_once(event, !finding.lone_witness);
    }
  } catch (const Error& error) {
    console.say("warning: {}; the device history will not know of this", error.what());
  }
}

/// For `log` and `inspect`. A run that is read-only goes without.
void tell_run(const Report& report) {
  std::string summary = fmt::format("of {}: {}", describe(report.steps), name_of(report.verdict));
  for (const Finding& finding : report.findings)
    summary +=
        fmt::format(", {} at step {}", finding.seat ? finding.seat->device.name : "no single device", finding.step);
  const auto wrong = std::ranges::find(report.findings, false, &Finding::in_replay);
  const int64_t step = wrong != report.findings.end() ? wrong->step
                       : report.steps.empty()         ? 0
                                                      : report.steps.back().last;
  try {
    const RunFolder folder(report.run);
    if (report.steps.empty() || !std::filesystem::is_directory(report.run)) return;
    Value event = Value::map({{"event", "triage"},
                              {"step", step},
                              {"verdict", name_of(report.verdict)},
                              {"steps", to_value(report.steps)},
                              {"summary", summary + (report.drill ? ", a drill" : "")}});
    if (wrong != report.findings.end()) {
      const Ledger ledger(folder.ledger(), Ledger::Reading::indexed);
      if (step > ledger.origin().step && step <= ledger.last_step())
        event.set("wrong_chain", hex(ledger.chain_at(step)));
    }
    note_event(folder, event);
  } catch (const Error&) {
    return;
  }
}

class Triage : public Command {
 public:
  Help help() const override {
    return {"triage", "Replay a run and find the device that miscomputed", "lockstep triage runs/a --steps 1000:1100",
            true};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RUN", target_, "A run, or one of its checkpoints for the stretch after that");
    arguments.optional("--steps", steps_, "A:B",
                       "The steps to check, both ends included (default: from the alarms backward)");
    arguments.integer("--rank", rank_, 0, 1 << 30, "Replay only this rank's share where the state is at hand");
    arguments.flag("--live", request_.live, "Search this launch's own devices, by halves");
    arguments.optional("--state", residence_, "WHERE",
                       "whole on each device, sharded over them, or streamed (default: the first that fits)");
    arguments.repeated("--data", request_.data, "PATH", "Where the training data is now; may be repeated");
    arguments.optional("--model", request_.model, "MODEL", "Where the model of an inference run is now");
    arguments.probability("--confidence", request_.confidence,
                          "How sure a live search must be that it has missed nothing (default: 0.99)");
    arguments.probability("--rate", rate_,
                          "The least share of spoiled microbatches that it looks for (default: 0.01), or of a "
                          "PyTorch job's races (0.1)");
    arguments.flag("--yes", has_consent_, "Run a PyTorch job's script without asking");
    arguments.duration("--budget", request_.budget_seconds,
                       "Stop after this long (default: 1h, or none for given steps from the record)");
    arguments.flag("--afresh", request_.afresh, "Do not go on from an unfinished triage of this run");
    arguments.optional("--report", page_, "FILE.html", "Write the evidence as one page");
    arguments.optional("--reproducer", reproducer_, "FILE.h5", "Write the faulty op as a file for lockstep reproduce");
  }

  Exit run(Job& job) override {
    const bool is_job = job.world().any(RunFolder::around(target_).value_or(RunFolder(target_)).holds_job());
    const bool is_inference = job.world().any(RunFolder(target_).holds_inference());
    if (!is_job) job.take_devices();
    Backend* backend = is_job ? nullptr : &job.start_backend(job.world());
    TriageRequest& request = request_;
    if (rate_ > 0) request.rate = request.race_rate = rate_;
    request.target = target_;
    request.rank = rank_;
    request.drill = job.is_drill();
    request.versions = versions();
    job.world().run_checked([&] {
      if (steps_) request.steps = parse_step_range(*steps_);
      if (steps_ && !request.steps) refuse("--steps {}: expected a step or a range, such as 37, 37:50 or 37:", *steps_);
      if (is_job && (request.live || rank_ || residence_ || reproducer_ || !request.data.empty()))
        refuse("{}: is of a PyTorch job, which takes no --live, --rank, --state, --data or --reproducer", target_);
      if (is_inference && (request.live || residence_ || reproducer_ || !request.data.empty()))
        refuse("{}: is of inference, which takes no --live, --state, --data or --reproducer", target_);
      if (!is_inference && request.model) refuse("--model is for a run of lockstep infer, and {} is none", target_);
      if (request.live && rank_)
        refuse("--rank picks from the record and --live searches this launch; give one of them");
      if (residence_) request.residence = parse_residence(*residence_);
      if (request.live && request.residence.value_or(Residence::whole) != Residence::whole)
        refuse("--live needs the whole state on each device; leave out --state");
      request.page = output_file(page_, "--report", ".html", job.world().index() == 0);
      request.reproducer = output_file(reproducer_, "--reproducer", ".h5", job.world().index() == 0);
    });
    const Report report = is_job ? triage_job(request, job.world(), job.console(), job.timeout_seconds(),
                                              ask_before_running(job, has_consent_))
                                 : triage(request, job.world(), *backend, job.console(), [&](const Config& config) {
                                     is_inference ? job.check_decoding_faults(config) : job.check_faults(config);
                                   });
    Value json = to_value(report);
    Value findings = json["findings"];
    attach_telemetry(job, findings);
    json.set("findings", findings);
    return job.once([&] {
      tell_fleet(report, job.console());
      tell_run(report);
      const std::string touched = what_else_they_touched(report.findings, json, job.console());
      job.print(json, describe(report) + touched);
      return exit_for(report.verdict);
    });
  }

 private:
  std::string target_;
  std::optional<std::string> steps_;
  std::optional<int64_t> rank_;
  std::optional<std::string> residence_;
  std::optional<std::string> page_;
  std::optional<std::string> reproducer_;
  double rate_ = 0;
  bool has_consent_ = false;
  TriageRequest request_;
};

}  // namespace

std::unique_ptr<Command> triage_subcommand() { return std::make_unique<Triage>(); }

}  // namespace lockstep
