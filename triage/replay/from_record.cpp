#include "triage/replay/from_record.h"

#include <algorithm>

#include "trainer/guards/exact.h"
#include "triage/replay/scheduler.h"

namespace lockstep {
namespace {

/// The steps before `first` at which the replicas that differ at `first` went their own way. That is where the fault
/// is; later, the same ranks are only wrong in consequence, or right and outvoted.
std::vector<StepRange> earlier_partings(const Ledger& ledger, int64_t first) {
  const auto has_parted = [&](const StepRecord& record, int rank) {
    const Replica& own = record.of_rank(rank).before;
    // Working weights are cast from the state, and can part while the state does not.
    const auto cast_otherwise = [&](const RankRecord& other) {
      return other.before.state == own.state && other.before != own;
    };
    return own.state != ledger.state_at(record.step - 1) || std::ranges::any_of(record.ranks, cast_otherwise);
  };
  const StepRecord start = ledger.step(first);
  std::vector<int> parted;
  for (const RankRecord& rank : start.ranks) {
    if (has_parted(start, rank.rank)) parted.push_back(rank.rank);
  }
  std::vector<StepRange> partings;
  for (int64_t step = first - 1; !parted.empty() && step > ledger.origin().step; --step) {
    if (&ledger.launch_of(step) != &ledger.launch_of(first)) break;
    const StepRecord record = ledger.step(step);
    if (std::erase_if(parted, [&](int rank) { return !has_parted(record, rank); }) > 0)
      partings.push_back({step, step});
  }
  return partings;
}

Evidence combined(const std::vector<Evidence>& parts) {
  Evidence all;
  for (const Evidence& part : parts) {
    append(all.findings, part.findings);
    append(all.replayed, part.replayed);
    append(all.whole, part.whole);
    append(all.departures, part.departures);
    append(all.anomalies, part.anomalies);
    append(all.doubts, part.doubts);
    all.compared += part.compared;
    append(all.discredited, part.discredited);
    for (const SelfChecked& own : part.self_checked) {
      auto known = std::ranges::find(all.self_checked, own.device, &SelfChecked::device);
      if (known == all.self_checked.end()) known = all.self_checked.insert(known, {own.device, {}});
      append(known->steps, own.steps);
      known->microbatches += own.microbatches;
    }
  }
  for (SelfChecked& own : all.self_checked) own.steps = merged(own.steps);
  // What rested on a witness alone falls with it.
  std::erase_if(all.findings, [&](const Finding& finding) {
    const auto witness = std::ranges::find_first_of(finding.witnesses, all.discredited);
    if (!finding.lone_witness || witness == finding.witnesses.end()) return false;
    all.doubts.push_back(
        fmt::format("step {}: only {} contradicts it, and that has proved unreliable", finding.step, *witness));
    return true;
  });
  all.replayed = merged(all.replayed);
  all.whole = merged(all.whole);
  return all;
}

/// Adds what the exact checks found in the ledger, where the replay has not judged the same thing with more witnesses.
void add_recorded_alarms(const RecordedRun& subject, const std::vector<StepRange>& ranges, Evidence& evidence) {
  for (const StepRange& range : ranges) {
    for (const Finding& finding : findings_in_ledger(*subject.ledger, range)) {
      const bool named = std::ranges::any_of(evidence.findings, [&](const Finding& f) {
        return f.step == finding.step && f.site == finding.site && f.seat && !f.in_replay;
      });
      if (finding.site == Site::update && named) continue;
      if (finding.seat && subject.request.rank && finding.seat->rank != subject.request.rank &&
          finding.step == range.last)
        continue;
      evidence.findings.push_back(finding);
    }
  }
}

void check_rank(const RecordedRun& subject) {
  if (!subject.request.rank) return;
  for (int64_t step = subject.range.first; step <= subject.range.last; ++step) {
    if (std::ranges::count(subject.ledger->launch_of(step).seats, *subject.request.rank, &Seat::rank) > 0) return;
  }
  throw SharedError(Exit::bad_input, fmt::format("--rank {}: no such rank took part in {}", *subject.request.rank,
                                                 describe({subject.range})));
}

/// The first step that is not known to be right.
int64_t first_open_step(const Report& report, const Evidence& evidence, StepRange range) {
  const std::vector<StepRange> open = without({range}, evidence.whole);
  int64_t step = open.empty() ? range.last + 1 : open.front().first;
  for (const int64_t departure : evidence.departures) step = std::min(step, departure);
  for (const Finding& finding : report.findings) {
    if (!finding.in_replay) step = std::min(step, finding.step);
  }
  return step;
}

/// How much of a culprit's recorded work was replayed, from its first fault on.
Exposure exposure_of(const Finding& culprit, const Ledger& ledger, const Evidence& evidence) {
  Exposure exposure{culprit.seat->device};
  for (const StepRange& range : evidence.whole) {
    for (int64_t step = std::max(range.first, culprit.step); step <= range.last; ++step) {
      const StepRecord record = ledger.step(step);
      for (const Seat& seat : ledger.launch_of(step).seats) {
        const auto own = std::ranges::find(record.ranks, seat.rank, &RankRecord::rank);
        if (own == record.ranks.end() || !same_device(seat.device, exposure.device) ||
            own->before.state != ledger.state_at(step - 1))
          continue;
        ++exposure.steps;
        exposure.microbatches += std::ranges::count(record.microbatches, seat.rank, &Execution::rank);
      }
    }
  }
  return exposure;
}

void decide(Report& report, const RecordedRun& subject, const Evidence& evidence, const std::string& cut_short) {
  const Origin& origin = subject.ledger->origin();
  const auto unseen_before = [&](int64_t step) {
    return without(merged({{subject.oldest_step + 1, step - 1}}), evidence.whole);
  };
  const auto in_the_run = std::ranges::find(report.findings, false, &Finding::in_replay);
  if (in_the_run != report.findings.end()) report.unseen_before = unseen_before(in_the_run->step);
  if (!evidence.departures.empty() && in_the_run == report.findings.end()) {
    report.reasons.push_back(
        fmt::format("step {}: the record is not what the replay leads to, and no one device explains it",
                    std::ranges::min(evidence.departures)));
  }
  if (!evidence.anomalies.empty()) {
    Anomaly& first = report.anomaly.emplace(*std::ranges::min_element(evidence.anomalies, {}, &Anomaly::step));
    const auto reaches_before = [&](const SelfChecked& own) { return own.steps.front().first < first.step; };
    // A state that came from another run is not verified by this one.
    first.from_verified_state = !origin.has_parent() && unseen_before(first.step).empty() &&
                                std::ranges::none_of(report.self_checked, reaches_before);
  }
  if (!report.reasons.empty() && !subject.is_job)
    report.reasons.emplace_back("a triage under mpirun on three or more other devices would settle it");
  if (!cut_short.empty()) report.reasons.push_back(cut_short);
  if (evidence.compared == 0 && report.findings.empty() && report.reasons.empty()) {
    report.reasons.emplace_back("no recorded microbatch could be compared; widen --steps, or leave out --rank");
  }
  if (report.findings.empty() && report.reasons.empty() && !report.unchecked.empty())
    report.reasons.emplace_back("some steps have no checkpoint before them that leads to them");
  report.verdict = verdict_of(report.findings, !report.reasons.empty(), report.anomaly.has_value());
}

}  // namespace

std::vector<Finding> findings_in_ledger(const Ledger& ledger, StepRange range) {
  std::vector<Finding> findings;
  for (int64_t step = range.first; step <= range.last; ++step) {
    const LaunchRecord& launch = ledger.launch_of(step);
    if (!launch.is_job()) append(findings, proven_faults(ledger.step(step), launch.seats));
    for (const Alarm& alarm : launch.is_job() ? check_job_sums(ledger.step(step)) : std::vector<Alarm>())
      findings.emplace_back(to_finding(alarm, step, launch.seats)).is_suspect = alarm.rank.has_value();
  }
  return findings;
}

Report triage_from_record(Session& session, Group& group) {
  const RecordedRun& subject = session.subject;
  Report report = subject.blank_report();
  if (subject.range.last < subject.range.first) {
    report.reasons.emplace_back("the ledger has no step to replay");
    return report;
  }
  check_rank(subject);
  std::vector<StepRange> wanted;
  std::vector<int64_t> alarms;
  group.run_checked([&] {
    if (!subject.is_job) wanted = earlier_partings(*subject.ledger, subject.range.first);
    alarms = alarm_steps(*subject.ledger, subject.range);
  });
  wanted.push_back(subject.range);
  wanted = merged(wanted);
  const std::vector<int64_t> checkpoints = subject.verified_checkpoints(wanted, group);
  const std::vector<Stretch> stretches = cut_into_stretches(wanted, checkpoints);
  group.run_checked([&] {
    for (const Stretch& stretch : stretches) {
      if (!subject.is_whole_run) subject.ledger->require_whole({stretch.checkpoint, stretch.last});
    }
  });
  const Replayed replayed = replay_in_teams(session, group, backward_from(alarms, stretches));
  Evidence evidence = combined(replayed.stretches);

  std::vector<StepRange> examined = wanted;
  for (const Stretch& stretch : stretches) examined.push_back({stretch.checkpoint + 1, stretch.last});
  add_recorded_alarms(subject, merged(examined), evidence);

  report.findings = by_culprit(evidence.findings);
  report.mismatches = evidence.findings;
  for (const Finding& finding : report.findings) {
    if (finding.seat && !finding.in_replay) report.exposures.push_back(exposure_of(finding, *subject.ledger, evidence));
  }
  report.steps = evidence.replayed;
  report.whole = evidence.whole;
  report.unchecked = without({subject.range}, evidence.replayed);
  report.self_checked = evidence.self_checked;
  report.reasons = evidence.doubts;
  const auto open = std::ranges::lower_bound(checkpoints, first_open_step(report, evidence, subject.range));
  if (open != checkpoints.begin()) report.last_good_checkpoint = *(open - 1);
  std::string why_unfinished = replayed.why_unfinished;
  if (why_unfinished.empty() && session.workload.residence() == Residence::streamed && !report.unchecked.empty()) {
    why_unfinished =
        "a streamed state serves only the step after a checkpoint; for the others, launch triage on enough devices to "
        "hold the state in shards";
  }
  decide(report, subject, evidence, why_unfinished);
  return report;
}

}  // namespace lockstep
