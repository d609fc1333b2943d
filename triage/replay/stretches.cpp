#include "triage/replay/stretches.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "trainer/workload/finding.h"

namespace lockstep {

std::vector<Stretch> cut_into_stretches(const std::vector<StepRange>& ranges, const std::vector<int64_t>& checkpoints) {
  std::vector<Stretch> stretches;
  for (size_t i = 0; i < checkpoints.size(); ++i) {
    Stretch stretch{checkpoints[i], checkpoints[i]};
    const int64_t next = i + 1 < checkpoints.size() ? checkpoints[i + 1] : StepRange::kOpen;
    for (const StepRange& range : ranges) {
      if (range.first <= next) stretch.last = std::max(stretch.last, std::min(range.last, next));
    }
    if (stretch.last > stretch.checkpoint) stretches.push_back(stretch);
  }
  return stretches;
}

std::vector<int64_t> alarm_steps(const Ledger& ledger, StepRange range) {
  constexpr size_t kMostOfAKind = 4;
  std::vector<int64_t> incidents;
  std::vector<int64_t> spikes;
  for (const Note& note : ledger.notes(Note::Kind::incident, range)) {
    if (incidents.size() < kMostOfAKind) incidents.push_back(note.step);
  }
  for (const Note& note : ledger.notes(Note::Kind::anomaly, range)) {
    if (spikes.size() < kMostOfAKind && text_or_empty(note.facts["guard"]) == name_of(Guard::loss_spike))
      spikes.push_back(note.step);
  }
  incidents.insert(incidents.end(), spikes.begin(), spikes.end());
  incidents.push_back(range.last);
  return incidents;
}

std::vector<Stretch> backward_from(const std::vector<int64_t>& alarms, const std::vector<Stretch>& stretches) {
  // The window, the alarm, the distance, and the stretch.
  using Turn = std::tuple<size_t, size_t, size_t, size_t>;
  std::vector<Turn> turns;
  turns.reserve(stretches.size());
  for (size_t i = 0; i < stretches.size(); ++i) {
    Turn first{SIZE_MAX, 0, 0, i};
    for (size_t a = 0; a < alarms.size(); ++a) {
      const size_t own = std::ranges::lower_bound(stretches, alarms[a], {}, &Stretch::last) - stretches.begin();
      if (own >= i) first = std::min(first, Turn{std::bit_width(own - i), a, own - i, i});
    }
    turns.push_back(first);
  }
  std::ranges::sort(turns);
  std::vector<Stretch> ordered;
  ordered.reserve(turns.size());
  for (const Turn& turn : turns) ordered.push_back(stretches[std::get<3>(turn)]);
  return ordered;
}

}  // namespace lockstep
