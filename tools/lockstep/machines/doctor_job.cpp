#include <sys/wait.h>

#include "tools/lockstep/consent.h"
#include "tools/lockstep/machines/doctor.h"

namespace lockstep {
namespace {

constexpr int64_t kSteps = 3;

Check check_run(Job& job, const Path& run, bool has_consent) {
  TriageRequest request;
  request.target = run;
  request.repeats_when_clean = true;
  job.world().run_checked([&] {
    const RunFolder folder = RunFolder::existing(run);
    if (!folder.holds_job()) refuse("{}: is no run of a PyTorch job; Lockstep's own always repeat", run.string());
    const int64_t last = Ledger(folder.ledger(), Ledger::Reading::indexed).last_step();
    int64_t start = 0;
    for (const int64_t step : folder.checkpoint_steps()) start = step < last ? step : start;
    request.steps = {start + 1, start + kSteps};
  });
  const Report report =
      triage_job(request, job.world(), job.console(), job.timeout_seconds(), ask_before_running(job, has_consent));
  if (report.verdict == Verdict::clean) {
    return {"job", Check::Status::ok,
            fmt::format("{} replayed to the same bits, and the last {} times more", describe(report.steps),
                        report.repeats.value_or(0))};
  }
  std::string found = fmt::format("{}: {}", name_of(report.verdict), join(report.reasons, "; "));
  for (const Finding& finding : report.findings)
    found += fmt::format("step {} differs at {}. ", finding.step, finding.op);
  return {"job", Check::Status::problem, found,
          report.verdict == Verdict::unrepeatable
              ? "give attach all that a step reads in also=[...], and use a deterministic kernel for that op"
              : "lockstep triage says more, given a run of the job"};
}

}  // namespace

Check check_job(Job& job, const std::optional<std::string>& run, const std::optional<std::string>& command,
                bool has_consent) {
  if (run) return check_run(job, *run, has_consent);
  const ScratchFolder scratch;
  const Path trial = std::filesystem::absolute(scratch.path() / "run");
  // The command is the user's own, typed for a shell. Its output must not mix with ours.
  const std::string line = fmt::format("export LOCKSTEP_TRIAL={}; exec >&2; {}", shell_word(trial.string()), *command);
  const int status = std::system(line.c_str());
  if (status == 0 && std::filesystem::exists(trial / "ledger")) return check_run(job, trial, true);
  return {"job", Check::Status::problem,
          status == 0 ? "the command recorded nothing" : fmt::format("the command ended with {}", WEXITSTATUS(status)),
          "it must call lockstep.attach and take a step; its output is above"};
}

}  // namespace lockstep
