#include "triage/live/live.h"

#include <algorithm>
#include <map>

#include "triage/live/trace.h"
#include "triage/replay/from_record.h"
#include "triage/replay/stretches.h"

namespace lockstep {
namespace {

/// Without --steps, a replay has about this many microbatches, which is what the default demand takes.
constexpr int64_t kDefaultWork = 512;

class LiveTriage {
 public:
  LiveTriage(Session& session, Group& group, StepRange steps, Checkpoint start)
      : session_(session), subject_(session.subject), group_(group), steps_(steps), start_(std::move(start)) {}

  Report run() {
    const Ledger* ledger = subject_.ledger ? &*subject_.ledger : nullptr;
    std::optional<Digest> recorded;
    if (ledger != nullptr && steps_.last <= ledger->last_step()) recorded = trace_in(*ledger, steps_);
    const TriageRequest& request = subject_.request;
    found_ = search_devices(
        group_.size(), [&](const std::vector<Pool>& pools) { return probe(pools); }, recorded,
        {request.confidence, request.rate, steps_.last - steps_.first + 1, subject_.config.train.microbatches});
    const std::vector<Finding> mismatches = find_mismatches();
    std::erase_if(found_.cleared, [&](int member) { return is_named(mismatches, {member, member + 1}); });

    Report report = subject_.blank_report();
    // Sound devices now do not make the run sound: a fault may have struck once, or on a device that is not here.
    const bool record_wrong = ledger != nullptr && found_.truth &&
                              (truth().as_recorded != recorded || !findings_in_ledger(*ledger, steps_).empty());
    if (record_wrong && !found_.cleared.empty()) {
      report = judge_record();
    } else if (found_.truth && !record_wrong) {
      report.steps = report.whole = {steps_};
      report.anomaly = truth().anomaly;
      if (ledger != nullptr) report.last_good_checkpoint = steps_.first - 1;
    } else {
      report.unchecked = {steps_};
    }
    report.mismatches.insert(report.mismatches.end(), mismatches.begin(), mismatches.end());
    add_search(report, mismatches);
    if (record_wrong && report.findings.empty() && report.reasons.empty())
      report.reasons.emplace_back("the record is not what sound devices get, and no one device explains it");
    report.verdict = verdict_of(report.findings, !report.reasons.empty(), report.anomaly.has_value());
    return report;
  }

 private:
  std::vector<Outcome> probe(const std::vector<Pool>& pools) {
    const Stopwatch watch;
    const auto own = static_cast<int>(
        std::ranges::find_if(pools, [&](const Pool& p) { return p.holds(group_.index()); }) - pools.begin());
    std::optional<Trace> trace;
    group_.run_split([&] {
      const auto pool = group_.split(own);
      if (own < std::ssize(pools)) trace = replay_live(session_, *pool, start_, steps_.last, own);
      if (pool->index() != 0) trace.reset();
    });
    const auto traces = group_.gather(trace);
    std::vector<Outcome> outcomes;
    for (const Pool& pool : pools) {
      if (!traces[pool.first]) continue;
      require_same_tokens(*traces[pool.first]);
      outcomes.push_back(traces_.emplace_back(pool, *traces[pool.first]).second.outcome);
    }
    if (outcomes.size() < pools.size()) return {};
    session_.console.say("round {}: {} of up to {} replayed {} in {}", ++rounds_, counted(std::ssize(pools), "pool"),
                         counted(std::ranges::max(pools, {}, &Pool::size).size(), "device"), describe({steps_}),
                         describe_duration(watch.seconds()));
    return outcomes;
  }

  /// Without a ledger, only the devices can show that a copy of the data differs.
  void require_same_tokens(const Trace& trace) {
    for (int64_t step = steps_.first; const std::vector<Answer>& answers : trace.steps) {
      for (const Answer& answer : answers) {
        if (!answer.microbatch) continue;
        const Answer& first = first_answers_.try_emplace({step, *answer.microbatch}, answer).first->second;
        if (first.tokens == answer.tokens) continue;
        throw SharedError(Exit::inconclusive,
                          fmt::format("{} gives other tokens for step {} on rank {} than on rank {}; its copies differ",
                                      session_.workload.data_name(), step, answer.rank, first.rank));
      }
      ++step;
    }
  }

  const Trace& truth() const {
    const auto is_true = [&](const auto& entry) {
      return entry.second.outcome.failure == Failure::none && entry.second.outcome.trace == found_.truth;
    };
    return std::ranges::find_if(traces_, is_true)->second;
  }

  bool is_named(const std::vector<Finding>& findings, const Pool& pool) const {
    return std::ranges::any_of(findings, [&](const Finding& f) { return pool.holds(group_.index_of(f.seat->rank)); });
  }

  /// Every wrong answer of every round, also in a pool whose halves then passed.
  std::vector<Finding> find_mismatches() const {
    std::vector<Finding> findings;
    for (const auto& [pool, trace] : traces_) {
      const size_t before = findings.size();
      const auto judge = [&](int64_t step, const Answer& answer, Digest right) {
        if (answer.value == right) return;
        findings.push_back({.seat = group_.seats()[group_.index_of(answer.rank)],
                            .step = step,
                            .microbatch = answer.microbatch,
                            .site = answer.microbatch ? Site::compute : Site::update,
                            .evidence = fmt::format("it got {}; disjoint pools of other devices get {}",
                                                    hex(answer.value), hex(right))});
      };
      if (found_.truth) for_each_comparable(trace, truth(), steps_.first, judge);
      if (findings.size() > before && !trace.is_alone && trace.failed_checks.empty()) continue;
      for (const Finding& failed : trace.failed_checks) {
        // With company, a sum that arrives wrong may be the link's doing.
        if (failed.seat && (trace.is_alone || trace.outcome.failure != Failure::sum)) findings.push_back(failed);
      }
    }
    for (Finding& finding : findings) {
      finding.in_replay = true;
      for (const int witness : found_.cleared) {
        if (group_.seats()[witness].rank != finding.seat->rank)
          finding.add_witness(group_.seats()[witness].device.name);
      }
    }
    return findings;
  }

  /// Adds the culprit's replays to what the record showed of it.
  Exposure exposure_of(const Finding& culprit, const std::vector<Finding>& mismatches) const {
    Exposure exposure{culprit.seat->device};
    int64_t began = culprit.step;
    for (const Finding& mismatch : mismatches) {
      if (same_culprit(mismatch, culprit)) began = std::min(began, mismatch.step);
    }
    const auto is_culprit = [&](int rank) {
      return same_device(group_.seats()[group_.index_of(rank)].device, exposure.device);
    };
    for (const auto& [pool, trace] : traces_) {
      if (!found_.truth) break;
      for_each_comparable(trace, truth(), steps_.first, [&](int64_t step, const Answer& answer, Digest) {
        if (step >= began && is_culprit(answer.rank)) ++(answer.microbatch ? exposure.microbatches : exposure.steps);
      });
      for (const Finding& failed : trace.failed_checks)
        exposure.steps += failed.seat && is_culprit(failed.seat->rank) ? 1 : 0;
    }
    return exposure;
  }

  Report judge_record() {
    const std::vector<int>& cleared = found_.cleared;
    session_.console.say("the record is not what sound devices get; judging it on {}",
                         counted(std::ssize(cleared), "cleared device"));
    const bool is_cleared = std::ranges::binary_search(cleared, group_.index());
    Report report;
    group_.run_split([&] {
      const auto judges = group_.split(is_cleared ? 0 : 1);
      if (is_cleared) report = triage_from_record(session_, *judges);
    });
    return group_.share(report, cleared.front());
  }

  std::string names(const Pool& pool) const {
    const std::string& first = group_.seats()[pool.first].device.name;
    return pool.size() == 1 ? first
                            : fmt::format("{} {} {}", first, pool.size() == 2 ? "and" : "to",
                                          group_.seats()[pool.end - 1].device.name);
  }

  Finding blame_link(const Pool& pool) const {
    const auto is_failed = [&](const auto& entry) {
      return entry.first == pool && entry.second.outcome.failure == Failure::sum;
    };
    const Finding& failed = std::ranges::find_if(traces_, is_failed)->second.failed_checks.front();
    const std::string arrival = failed.seat ? ", as they reach " + failed.seat->device.name : "";
    return {.step = failed.step,
            .site = Site::transport,
            .guard = Guard::link,
            .evidence = fmt::format(
                "sums among {} fail again and again{}, while each device passes alone: a link between them is faulty",
                names(pool), arrival),
            .in_replay = true};
  }

  void add_search(Report& report, const std::vector<Finding>& mismatches) const {
    const TriageRequest& request = subject_.request;
    report.rounds = found_.rounds;
    report.repeats = found_.repeats;
    report.tree = found_.tree;
    for (const Seat& seat : group_.seats()) report.probed_devices.push_back(seat.device.name);
    report.findings.insert(report.findings.end(), mismatches.begin(), mismatches.end());
    for (const Pool& pool : found_.bad_links) report.findings.push_back(blame_link(pool));
    report.findings = by_culprit(report.findings);
    for (const Finding& finding : report.findings) {
      if (finding.seat) report.exposures.push_back(exposure_of(finding, mismatches));
    }
    if (!found_.truth) {
      report.reasons.emplace_back(
          group_.size() < 2 ? "a live search compares devices with each other; launch it on three or more ranks"
          : session_.budget.is_spent(group_)
              ? "the budget ran out before two disjoint pools agreed; give a larger --budget, or fewer --steps"
              : "no two disjoint pools agree; add devices that are known to be sound");
      return;
    }
    report.ruled_out = rate_ruled_out(found_.tries, request.confidence);
    if (!found_.met_demand) {
      report.reasons.push_back(fmt::format(
          "the budget ran out before a fault in {:.3g}% of microbatches was ruled out; give a larger --budget",
          100 * request.rate));
    }
    for (const Pool& pool : found_.unresolved) {
      if (is_named(mismatches, pool)) continue;
      report.reasons.push_back(fmt::format(
          "{} failed together and not alone, too seldom to blame a link; repeat over more steps", names(pool)));
    }
  }

  Session& session_;
  const RecordedRun& subject_;
  Group& group_;
  StepRange steps_;
  Checkpoint start_;
  std::vector<std::pair<Pool, Trace>> traces_;
  std::map<std::pair<int64_t, int>, Answer> first_answers_;
  SearchResult found_;
  int rounds_ = 0;
};

/// Without --steps: around the ledger's first alarm, or else near its end.
StepRange default_steps(const RecordedRun& subject) {
  const StepRange all = subject.range;
  const int64_t length = divide_up(kDefaultWork, subject.config.train.microbatches);
  const int64_t last = std::min(all.last, alarm_steps(*subject.ledger, all).front() + length / 2);
  const int64_t first = std::max(all.first, last - length + 1);
  return {first, std::min(all.last, first + length - 1)};
}

}  // namespace

Report triage_live(Session& session, Group& group) {
  const RecordedRun& subject = session.subject;
  const bool has_steps = subject.range.first <= subject.range.last;
  StepRange steps = has_steps && subject.is_whole_run ? default_steps(subject) : subject.range;
  const std::vector<int64_t> checkpoints = subject.verified_checkpoints({{steps.first, steps.first - 1}}, group);
  if (has_steps && !checkpoints.empty()) {
    // Where nothing marks a step, any will do, and those right after the checkpoint cost least.
    if (subject.is_whole_run && alarm_steps(*subject.ledger, subject.range).size() == 1)
      steps.last -= steps.first - 1 - checkpoints.front();
    steps.first = checkpoints.front() + 1;
    std::optional<Checkpoint> start;
    group.run_checked([&] {
      subject.unless_pruned(checkpoints.front(),
                            [&] { start = read_checkpoint(subject.open(checkpoints.front()).state.name); });
    });
    if (std::ranges::count(group.gather(start.has_value()), false) > 0) return triage_live(session, group);
    return LiveTriage(session, group, steps, std::move(*start)).run();
  }
  Report report = subject.blank_report();
  report.rounds = 0;
  report.reasons.emplace_back(has_steps ? "no checkpoint comes before the range" : "the ledger has no step to replay");
  return report;
}

}  // namespace lockstep
