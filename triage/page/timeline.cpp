#include "triage/page/timeline.h"

#include <algorithm>
#include <set>

#include "trainer/guards/exact.h"

namespace lockstep {
namespace {

/// Says what became of each microbatch of the ledger's steps.
class Assessor {
 public:
  Assessor(const Ledger& ledger, const Report& report)
      : ledger_(ledger), report_(report), verified_(ledger.verified_step()) {
    for (const Finding& finding : report.mismatches) {
      if (finding.microbatch && !finding.in_replay) wrong_.insert({finding.step, *finding.microbatch});
    }
    for (const SelfChecked& own : report.self_checked) self_checked_[own.device] = &own.steps;
  }

  void add_step(const StepRecord& record, WorkMap& map) {
    const LaunchRecord& launch = ledger_.launch_of(record.step);
    if (std::exchange(launch_, &launch) != &launch) {
      lines_.assign(launch.seats.back().rank + 1, 0);
      for (const Seat& seat : launch.seats) lines_[seat.rank] = map.line_of(seat.device.name);
    }
    std::vector<bool> is_shadowed(record.microbatches.size());
    for (const Execution& again : record.rechecks) {
      const Execution& first = record.microbatches.at(again.microbatch);
      if (again.rank != first.rank && !first.result.out_of_range &&
          fingerprint(again.result) == fingerprint(first.result))
        is_shadowed[again.microbatch] = true;
    }
    const bool is_whole = covers(report_.whole, record.step);
    const bool is_share = covers(report_.steps, record.step);
    for (const Execution& e : record.microbatches) {
      if (wrong_.contains({record.step, e.microbatch})) continue;
      Work work = record.step <= verified_ || is_shadowed[e.microbatch] ? Work::verified : Work::unchecked;
      if (work == Work::unchecked && (is_whole || (is_share && e.rank == report_.rank)) &&
          began_from(record.of_rank(e.rank), ledger_.state_at(record.step - 1))) {
        const auto own = self_checked_.find(launch.seat(e.rank).device.name);
        work = own != self_checked_.end() && covers(*own->second, record.step) ? Work::self_checked : Work::verified;
      }
      map.add(lines_.at(e.rank), record.step, work);
    }
  }

 private:
  const Ledger& ledger_;
  const Report& report_;
  int64_t verified_;
  std::set<std::pair<int64_t, int64_t>> wrong_;
  std::map<std::string, const std::vector<StepRange>*> self_checked_;
  const LaunchRecord* launch_ = nullptr;
  /// For each rank of that launch.
  std::vector<size_t> lines_;
};

}  // namespace

WorkMap::WorkMap(StepRange steps)
    : steps_(steps), steps_a_column_(std::max<int64_t>(1, divide_up(steps.last - steps.first + 1, kMostColumns))) {}

size_t WorkMap::line_of(const std::string& device) {
  const auto [entry, is_new] = numbers_.try_emplace(device, lines_.size());
  if (is_new)
    lines_.push_back({device, std::vector<Counts>(divide_up(steps_.last - steps_.first + 1, steps_a_column_))});
  return entry->second;
}

void WorkMap::add(size_t line, int64_t step, Work work) {
  if (steps_.contains(step))
    ++lines_[line].columns[(step - steps_.first) / steps_a_column_].at(static_cast<size_t>(work));
}

StepRange WorkMap::steps_of(int64_t column) const {
  const int64_t first = steps_.first + column * steps_a_column_;
  return {first, std::min(steps_.last, first + steps_a_column_ - 1)};
}

Timeline timeline_of(const RecordedRun& subject, const Report& report) {
  const Ledger& ledger = *subject.ledger;
  Timeline timeline;
  WorkMap& map = timeline.work = WorkMap({ledger.origin().step + 1, ledger.last_attempted_step()});
  Assessor assessor(ledger, report);
  for (int64_t step = map.steps().first; step <= map.steps().last; ++step) {
    const StepRecord record = ledger.step(step);
    assessor.add_step(record, map);
    if (subject.is_inference) continue;
    timeline.loss.push_back({static_cast<double>(step), record.loss});
    timeline.grad_norm.push_back({static_cast<double>(step), record.grad_norm});
  }
  for (const Finding& finding : report.mismatches) {
    if (finding.seat && !finding.in_replay) map.add(map.line_of(finding.seat->device.name), finding.step, Work::wrong);
  }
  for (const Note& note : ledger.notes(Note::Kind::anomaly)) {
    constexpr size_t kMostDepartures = 32;
    timeline.anomalies.push_back(static_cast<double>(note.step));
    if (note.facts["layers"].kind() == Value::Kind::map && timeline.departures.size() < kMostDepartures)
      timeline.departures.push_back(note.facts);
  }
  for (const Note& note : ledger.notes(Note::Kind::incident)) {
    if (note.facts["layers"].kind() == Value::Kind::map)
      timeline.departures.insert(timeline.departures.begin(), note.facts);
  }
  for (const Note& note : ledger.notes(Note::Kind::incident)) {
    timeline.incidents.push_back(static_cast<double>(note.step));
    if (!note.device().empty()) map.add(map.line_of(note.device()), note.step, Work::repaired);
  }
  for (const int64_t step : subject.folder->checkpoint_steps())
    timeline.checkpoints.push_back(static_cast<double>(step));
  return timeline;
}

}  // namespace lockstep
