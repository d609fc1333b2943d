#include "triage/live.h"

#include <algorithm>
#include <map>

#include "trainer/guards/exact.h"
#include "trainer/optimizer.h"
#include "triage/from_record.h"
#include "triage/search.h"

namespace lockstep {
namespace {

struct StepTrace {
  /// The fingerprint of each microbatch.
  std::vector<Digest> results;
  Digest state = 0;
};

/// What one pool got. It ends at the first exact check that fails.
struct Trace {
  Outcome outcome;
  std::vector<StepTrace> steps;
  std::optional<Finding> failed_check;
  std::optional<Anomaly> anomaly;
};

template <class Archive>
void fields(Archive& archive, StepTrace& step) {
  archive(step.results, step.state);
}
template <class Archive>
void fields(Archive& archive, Trace& trace) {
  archive(trace.outcome.trace, trace.outcome.failure, trace.steps, trace.failed_check, trace.anomaly);
}

/// Shifts from step to step, and differently in each pool, so that like faults in two pools do not spoil them alike.
/// Members beyond the microbatches repeat some, since a device that computes nothing proves nothing.
Assignment everyone_computes(int64_t microbatches, const Group& pool, int64_t shift) {
  Assignment assignment = deal(microbatches, pool.seats(), shift);
  for (int64_t extra = microbatches; extra < pool.size(); ++extra) {
    assignment.push_back(
        {static_cast<int>(extra % microbatches), pool.seats()[(extra + shift) % pool.size()].rank, false});
  }
  return assignment;
}

/// Marks `trace` as failed if any of `alarms` is proof of a fault.
bool fails(Trace& trace, const StepRecord& record, const std::vector<Alarm>& alarms, const Group& pool) {
  const auto proof = std::ranges::find_if(alarms, &Alarm::is_proof);
  if (proof == alarms.end()) return false;
  const bool left_right =
      std::ranges::all_of(record.ranks, [](const RankRecord& r) { return r.sent == r.owed && r.found == r.left; });
  trace.outcome.failure = proof->site() == Site::transport && left_right ? Failure::sum : Failure::own_checks;
  trace.failed_check = to_finding(*proof, record.step, pool.seats());
  return true;
}

class LiveTriage {
 public:
  LiveTriage(const Subject& subject, Stepper& stepper, Group& group, const Console& console, int64_t checkpoint)
      : subject_(subject),
        stepper_(stepper),
        group_(group),
        console_(console),
        steps_{checkpoint + 1, subject.range.last} {
    group.together([&] { start_ = subject.load(checkpoint); });
  }

  Report run() {
    const Ledger* ledger = subject_.ledger ? &*subject_.ledger : nullptr;
    std::optional<Digest> recorded;
    if (ledger != nullptr && steps_.last <= ledger->last_step()) recorded = ledger->chain_at(steps_.last);
    const SearchResult found = search_devices(
        group_.size(), [&](const std::vector<Pool>& pools) { return probe(pools); }, recorded);

    Report report = subject_.blank_report();
    if (found.truth) report.steps = {steps_};
    report.last_good_checkpoint = steps_.first - 1;
    // Sound devices now do not make the run sound: a fault may have struck once, or on a device that is not here.
    const bool record_wrong =
        ledger != nullptr && found.truth && (found.truth != recorded || !findings_in_ledger(*ledger, steps_).empty());
    if (record_wrong) report = judge_record(found.cleared);
    if (found.truth && !record_wrong) report.anomaly = truth(found).anomaly;
    if (!found.truth) report.unchecked = {steps_};
    report.rounds = found.rounds;
    add_findings(report, found);
    if (!report.findings.empty()) {
      report.verdict = Verdict::hardware;
    } else if (!report.reasons.empty()) {
      report.verdict = Verdict::inconclusive;
    } else if (!record_wrong) {
      report.verdict = report.anomaly ? Verdict::reproducible : Verdict::clean;
    }
    return report;
  }

 private:
  std::vector<Outcome> probe(const std::vector<Pool>& pools) {
    console_.say("round {}: {} of up to {} {} {}", ++rounds_, counted(std::ssize(pools), "pool"),
                 counted(std::ranges::max(pools, {}, &Pool::size).size(), "device"),
                 pools.size() == 1 ? "replays" : "replay", describe({steps_}));
    const int own = static_cast<int>(std::ranges::find_if(pools,
                                                          [&](const Pool& p) {
                                                            return p.contains({group_.index(), group_.index() + 1});
                                                          }) -
                                     pools.begin());
    std::optional<Trace> trace;
    group_.apart([&] {
      const auto pool = group_.split(own);
      if (own == std::ssize(pools)) return;
      const Trace result = replay(*pool, own);
      if (pool->index() == 0) trace = result;
    });
    const auto traces = group_.gather(trace);
    std::vector<Outcome> outcomes;
    outcomes.reserve(pools.size());
    for (const Pool& pool : pools) outcomes.push_back((traces_[pool] = *traces[pool.first]).outcome);
    return outcomes;
  }

  Trace replay(Group& pool, int64_t number) {
    stepper_.restore(start_.state);
    Trace trace{{start_.header.chain}, {}, {}, {}};
    for (int64_t step = steps_.first; step <= steps_.last; ++step) {
      StepRecord record =
          stepper_.attempt(pool, step, everyone_computes(subject_.config.train.microbatches, pool, number * step));
      if (fails(trace, record, check_attempt(record), pool)) break;
      if (subject_.ledger) subject_.check_comparable(subject_.ledger->step(step), record.microbatches);
      const auto differs = [&](const Execution& e) {
        return fingerprint(e.result) != fingerprint(record.microbatches[e.microbatch].result);
      };
      if (std::ranges::any_of(record.rechecks, differs)) {
        trace.outcome.failure = Failure::own_checks;
        break;
      }
      stepper_.commit(pool, record);
      if (fails(trace, record, check_update(record), pool)) break;
      record.state = stepper_.replica().state;
      trace.outcome.trace = next_chain(trace.outcome.trace, record);
      StepTrace& kept = trace.steps.emplace_back(StepTrace{{}, record.state});
      for (const Execution& execution : record.microbatches) {
        kept.results.push_back(fingerprint(execution.result));
        if (execution.result.out_of_range && !trace.anomaly && !is_routine_overflow(record.loss_scale)) {
          trace.anomaly = {step, execution.microbatch,
                           subject_.ledger && steps_.first == 1 && !subject_.ledger->origin().has_parent()};
        }
      }
    }
    return trace;
  }

  Report judge_record(const std::vector<int>& cleared) {
    console_.say("the record is not what sound devices get; judging it on {}",
                 counted(std::ssize(cleared), "cleared device"));
    const bool is_cleared = std::ranges::binary_search(cleared, group_.index());
    Report report;
    group_.apart([&] {
      const auto judges = group_.split(is_cleared ? 0 : 1);
      if (is_cleared) report = triage_from_record(subject_, stepper_, *judges, console_);
    });
    return group_.share(report, cleared.front());
  }

  const Trace& truth(const SearchResult& found) const {
    return std::ranges::find_if(traces_,
                                [&](const auto& entry) {
                                  return entry.second.outcome.failure == Failure::none &&
                                         entry.second.outcome.trace == found.truth;
                                })
        ->second;
  }

  std::string names(const Pool& pool) const {
    const std::string& first = group_.seats()[pool.first].device.name;
    return pool.size() == 1 ? first
                            : fmt::format("{} {} {}", first, pool.size() == 2 ? "and" : "to",
                                          group_.seats()[pool.end - 1].device.name);
  }

  /// Where a device, replaying alone, first left the truth.
  Finding accuse(int device, const SearchResult& found) const {
    const Trace& own = traces_.at({device, device + 1});
    Finding finding = own.failed_check.value_or(Finding{.seat = group_.seats()[device]});
    finding.in_replay = true;
    for (const int witness : found.cleared) finding.add_witness(group_.seats()[witness].device.name);
    for (size_t i = 0; found.truth && i < own.steps.size(); ++i) {
      const StepTrace& wrong = own.steps[i];
      const StepTrace& right = truth(found).steps[i];
      const size_t microbatch = std::ranges::mismatch(wrong.results, right.results).in1 - wrong.results.begin();
      const bool in_update = microbatch == wrong.results.size();
      if (in_update && wrong.state == right.state) continue;
      finding.step = steps_.first + static_cast<int64_t>(i);
      finding.microbatch = in_update ? std::nullopt : std::optional<int64_t>(microbatch);
      finding.site = in_update ? Site::update : Site::compute;
      finding.evidence = fmt::format(
          "alone it gets {}; {} in disjoint pools get {}", hex(in_update ? wrong.state : wrong.results[microbatch]),
          counted(std::ssize(found.cleared), "device"), hex(in_update ? right.state : right.results[microbatch]));
      break;
    }
    return finding;
  }

  void add_findings(Report& report, const SearchResult& found) const {
    for (const int device : found.culprits) report.findings.push_back(accuse(device, found));
    for (const Pool& pool : found.bad_links) {
      const Finding& failed = *traces_.at(pool).failed_check;
      const std::string arrival = failed.seat ? ", as they reach " + failed.seat->device.name : "";
      report.findings.push_back(
          {.step = failed.step,
           .site = Site::transport,
           .evidence = fmt::format(
               "sums among {} fail again and again{}, while each half passes: a link between the halves is faulty",
               names(pool), arrival),
           .in_replay = true});
    }
    report.findings = by_culprit(report.findings);
    if (!found.truth) {
      report.reasons.emplace_back(
          group_.size() < 2 ? "a live search compares devices with each other; launch it on three or more ranks"
                            : "no two disjoint pools agree; add devices that are known to be sound");
      return;
    }
    for (const Pool& pool : found.unresolved) {
      report.reasons.push_back(fmt::format(
          "{} failed together and then passed, so the fault comes and goes; repeat over more steps", names(pool)));
    }
  }

  const Subject& subject_;
  Stepper& stepper_;
  Group& group_;
  const Console& console_;
  StepRange steps_;
  Checkpoint start_;
  std::map<Pool, Trace> traces_;
  int rounds_ = 0;
};

}  // namespace

Report triage_live(const Subject& subject, Stepper& stepper, Group& group, const Console& console) {
  const bool has_steps = subject.range.first <= subject.range.last;
  const std::vector<int64_t> checkpoints =
      subject.verified_checkpoints({{subject.range.first, subject.range.first - 1}}, group);
  if (has_steps && !checkpoints.empty()) return LiveTriage(subject, stepper, group, console, checkpoints.front()).run();
  Report report = subject.blank_report();
  report.rounds = 0;
  report.reasons.emplace_back(has_steps ? "no checkpoint comes before the range" : "the ledger has no step to replay");
  return report;
}

}  // namespace lockstep
