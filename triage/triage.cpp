#include "triage/triage.h"

#include <cstdlib>

#include "checkpoint/run/parent.h"
#include "trainer/judge/first_state.h"
#include "trainer/run/footprint.h"
#include "trainer/step/known_answers.h"
#include "trainer/step/known_blocks.h"
#include "triage/diagnosis/examine.h"
#include "triage/inference/answers.h"
#include "triage/job/weigh.h"
#include "triage/live/live.h"
#include "triage/page/page.h"
#include "triage/replay/from_record.h"

namespace lockstep {
namespace {

/// A triage from the record that was told which steps to replay has no limit.
constexpr double kDefaultBudgetSeconds = 3600;

/// A fault before a fork is in the fork too, and no replay or rewind of the fork reaches it.
void add_parent(Report& report, const Value& ancestor) {
  const int64_t step = ancestor["step"].integer();
  const auto parent =
      look_at_parent(ancestor["checkpoint"].text(), step, std::strtoull(ancestor["chain"].text().c_str(), nullptr, 16));
  if (!parent || step == 0 || (!parent->wrong_step && parent->has_step && parent->verified == step)) return;
  report.inherited = fmt::format("this run started from step {} of {}, ", step, parent->run.string());
  if (!parent->has_step) {
    report.inherited += "which has since set that step aside. If that was for a fault, fork it again";
  } else if (parent->wrong_step) {
    report.inherited +=
        fmt::format("where a triage found step {} wrong. Repair that run, and fork it again", *parent->wrong_step);
  } else {
    report.inherited += "and a fault up to there would be in this run too";
  }
  if (parent->has_step) report.parent_triage = fmt::format("{} --steps :{}", command_on("triage", parent->run), step);
}

void add_origin(Report& report, const RecordedRun& subject) {
  const Origin& origin = subject.ledger->origin();
  const Value lineage = parse_json(origin.lineage, subject.folder->ledger().string());
  if (origin.has_parent()) add_parent(report, lineage.items().back());
  std::error_code none;
  if (std::filesystem::exists(subject.folder->checkpoint(origin.step), none) ||
      !(covers(report.unchecked, origin.step + 1) || covers(report.unseen_before, origin.step + 1)))
    return;
  const std::string source =
      origin.has_parent() ? lineage.items().back()["checkpoint"].text() : subject.config.model_from;
  const bool is_lost = !source.empty() && !std::filesystem::exists(source, none);
  report.notes.push_back(fmt::format(
      "checkpoint {} is missing, {}", origin.step,
      is_lost ? "and so is " + source + ", which it was made from; no triage can replay the steps up to the next one"
              : "and train can make it again"));
  if (is_lost) return;
  report.restoring = {"--until", std::to_string(origin.step)};
  if (origin.has_parent()) report.restoring.insert(report.restoring.end(), {"--from", source});
}

void add_context(Report& report, const RecordedRun& subject) {
  if (subject.ledger && !subject.is_job && !subject.is_inference) add_origin(report, subject);
  if (report.steps.empty()) return;
  const int64_t verified = subject.ledger ? subject.ledger->verified_step() : 0;
  const bool has_parent = !subject.ledger || subject.ledger->origin().has_parent() || subject.is_job;
  if (!subject.is_inference)
    report.taken_on_trust = taken_on_trust(subject.config, has_parent, verified, report.steps.front().first - 1);
  if (!subject.ledger || !report.findings.empty()) return;
  const auto incidents = subject.ledger->count_notes(Note::Kind::incident);
  if (incidents > 0)
    report.notes.push_back(fmt::format("the ledger has {} from the run itself, which lockstep inspect lists",
                                       counted(incidents, "incident")));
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

/// Why the replay would not fit some member, if it would not.
std::string why_not(const Config& config, Sharding sharding, Group& group, Backend& backend) {
  std::string why;
  group.run_checked([&] {
    Footprint footprint(config, sharding, group.size(), backend.gpu_stream() != nullptr, &backend);
    footprint.staged = 0;
    why = why_it_cannot_fit(footprint, config, group.neighbours(), false, backend.free_gpu_bytes()).value_or("");
  });
  return std::ranges::max(group.gather(why.substr(0, why.find(';'))));
}

Residence choose_residence(const RecordedRun& subject, Group& group, Backend& backend, const Console& console) {
  const TriageRequest& request = subject.request;
  const Config& config = subject.config;
  if (request.residence) return *request.residence;
  const std::string why = why_not(config, {}, group, backend);
  if (why.empty()) return Residence::whole;
  if (request.live) {
    throw SharedError(Exit::bad_input,
                      fmt::format("{}: --live needs the whole state on each device, but {}; triage from "
                                  "the record does not, and lockstep scan tests devices without it",
                                  request.target.string(), why));
  }
  const int64_t shards = config.train.shard_ranks > 1 ? config.train.shard_ranks : group.size();
  const bool fits = why_not(config, Sharding::among(group.size(), 0, shards), group, backend).empty();
  console.say("note: with the whole state {}, so it is {}", why,
              fits ? "held in shards" : "streamed from checkpoints, for the one step after each");
  return fits ? Residence::sharded : Residence::streamed;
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

/// Damage, and a run that cannot be compared, are verdicts too.
Report with_any_verdict(const TriageRequest& request, Group& group, const std::function<Report()>& work) {
  try {
    return work();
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

Budget budget_for(const RecordedRun& subject) {
  const auto usual = subject.request.live || subject.is_whole_run ? std::optional(kDefaultBudgetSeconds) : std::nullopt;
  return Budget(subject.request.budget_seconds ? subject.request.budget_seconds : usual);
}

Report triage_answers(const RecordedRun& subject, Group& group, Backend& backend, const Console& console) {
  RecordedAnswers answers(subject, group, backend);
  require_right_blocks(backend, subject.config.train.math, group);
  Session session{subject, answers.workload(), console, budget_for(subject)};
  Report report = triage_from_record(session, group);
  answers.explain(report, group);
  add_context(report, subject);
  write_page(report, subject.request, &subject, group);
  return report;
}

}  // namespace

Report triage(const TriageRequest& request, Group& group, Backend& backend, const Console& console,
              const std::function<void(const Config&)>& on_opened) {
  return with_any_verdict(request, group, [&] {
    RecordedRun subject(request, group, &backend);
    group.run_checked([&] { on_opened(subject.config); });
    if (subject.is_inference) return triage_answers(subject, group, backend, console);
    Splice splice(backend);
    std::unique_ptr<Workload> workload;
    const Residence residence = choose_residence(subject, group, backend, console);
    subject.verifies_checkpoints = residence == Residence::whole;
    group.run_checked([&] { workload = make_training(subject.config, splice, *subject.data, residence); });
    // They stay in: suspects are what a live search is for, and a faulty witness is outvoted.
    for (const std::string& line : failing_gpus(backend, subject.config, group, Exit::inconclusive))
      console.say("warning: {}", line);
    Session session{subject, *workload, console, budget_for(subject), group.neighbours()};
    if (request.live)
      console.say("estimate: a live search ends once it is sure, and after {} at the latest",
                  describe_duration(*session.budget.seconds()));
    Report report = (request.live ? triage_live : triage_from_record)(session, group);
    check_first_state(report, session, group);
    examine(session, splice, group, report);
    add_context(report, subject);
    write_page(report, request, &subject, group);
    return report;
  });
}

Report triage_job(const TriageRequest& request, Group& group, const Console& console, double timeout_seconds,
                  const Consent& consent) {
  return with_any_verdict(request, group, [&] {
    const RecordedRun subject(request, group, nullptr);
    std::vector<std::string> commands;
    group.run_checked([&] {
      for (const LaunchRecord& launch : subject.ledger->launches()) {
        if (const std::string command = job_command(job_setup(launch)); std::ranges::count(commands, command) == 0)
          commands.push_back(command);
      }
    });
    consent(commands);
    JobWorkload job(subject, group, timeout_seconds);
    Session session{subject, job, console, budget_for(subject)};
    Hearing hearing(session, job, group);
    session.replay_stretch = std::bind_front(&Hearing::replay, &hearing);
    Report report;
    try {
      report = triage_from_record(session, group);
      weigh(session, hearing, job, group, report);
      add_context(report, subject);
    } catch (const Unrepeatable& unrepeatable) {
      report = subject.blank_report();
      report.verdict = Verdict::unrepeatable;
      report.reasons = {unrepeatable.reason};
      report.unstable_op = unrepeatable.op;
    }
    write_page(report, request, &subject, group);
    return report;
  });
}

}  // namespace lockstep
