#include "triage/triage.h"

#include "trainer/judge/first_state.h"
#include "trainer/step/known_answers.h"
#include "triage/diagnosis/examine.h"
#include "triage/live/live.h"
#include "triage/page/page.h"
#include "triage/replay/from_record.h"

namespace lockstep {
namespace {

/// A triage from the record that was told which steps to replay has no limit.
constexpr double kDefaultBudgetSeconds = 3600;

void add_context(Report& report, const RecordedRun& subject) {
  if (report.steps.empty()) return;
  const int64_t verified = subject.ledger ? subject.ledger->verified_step() : 0;
  const bool has_parent = !subject.ledger || subject.ledger->origin().has_parent();
  report.taken_on_trust = taken_on_trust(subject.config, has_parent, verified, report.steps.front().first - 1);
  if (!subject.ledger || !report.findings.empty()) return;
  const auto incidents = std::ranges::count(subject.ledger->notes(), Note::Kind::incident, &Note::kind);
  if (incidents > 0)
    report.notes.push_back(
        fmt::format("the ledger has {} from training, which lockstep inspect lists", counted(incidents, "incident")));
}

/// The steps are right only if the state that they began from is.
void check_first_state(Report& report, const Session& session, Group& group) {
  const RecordedRun& subject = session.subject;
  if (!subject.ledger || subject.ledger->origin().has_parent() || !subject.config.model_from.empty() ||
      !covers(report.steps, 1))
    return;
  const auto doubt = doubt_first_state(subject.config, group, subject.ledger->origin().state, session.console);
  if (!doubt) return;
  report.reasons.push_back(*doubt + "; a host miscomputed, here or at the run's start, and no rewind reaches that far");
  report.verdict = verdict_of(report.findings, true);
  report.last_good_checkpoint.reset();
  if (report.anomaly) report.anomaly->from_verified_state = false;
}

/// A page that cannot be written must not cost the verdict.
void write_page(Report& report, const TriageRequest& request, const RecordedRun* subject, Group& group) {
  if (!request.page || group.index() != 0) return;
  try {
    write_atomically(
        *request.page,
        report_page(report, subject != nullptr && subject->ledger ? timeline_of(*subject, report) : Timeline()));
  } catch (const Error& error) {
    report.notes.push_back(fmt::format("no report was written: {}", error.what()));
  }
}

}  // namespace

Report triage(const TriageRequest& request, Group& group, Backend& backend, const Console& console,
              const std::function<void(const Config&)>& on_opened) {
  try {
    const RecordedRun subject(request, group, backend);
    Splice splice(backend);
    std::unique_ptr<Workload> workload;
    group.run_checked([&] {
      on_opened(subject.config);
      workload = make_training(subject.config, splice, *subject.data);
    });
    // They stay in: suspects are what a live search is for, and a faulty witness is outvoted.
    for (const std::string& line : failing_gpus(backend, subject.config, group, Exit::inconclusive))
      console.say("warning: {}", line);
    const auto usual = request.live || subject.is_whole_run ? std::optional(kDefaultBudgetSeconds) : std::nullopt;
    Session session{subject, *workload, console, Budget(request.budget_seconds ? request.budget_seconds : usual)};
    Report report = (request.live ? triage_live : triage_from_record)(session, group);
    check_first_state(report, session, group);
    examine(session, splice, group, report);
    add_context(report, subject);
    write_page(report, request, &subject, group);
    return report;
  } catch (const SharedError& error) {
    if (error.exit() != Exit::damaged && error.exit() != Exit::inconclusive) throw;
    Report report;
    report.verdict = error.exit() == Exit::damaged ? Verdict::damaged : Verdict::incomparable;
    report.reasons = {error.what()};
    report.run = request.target;
    write_page(report, request, nullptr, group);
    return report;
  }
}

}  // namespace lockstep
