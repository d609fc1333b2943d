// Which stretches a triage from the record replays, and in what order.
#pragma once

#include "checkpoint/ledger/ledger.h"

namespace lockstep {

/// The steps after a checkpoint, up to `last`.
struct Stretch {
  int64_t checkpoint = 0;
  int64_t last = 0;

  int64_t steps() const { return last - checkpoint; }
  bool operator==(const Stretch&) const = default;
  auto fields() { return std::tie(checkpoint, last); }
};

/// Ascending. Both arguments are too.
std::vector<Stretch> cut_into_stretches(const std::vector<StepRange>& ranges, const std::vector<int64_t>& checkpoints);

/// Where to begin looking in `range`: its incidents, its first loss spikes, and always its end.
std::vector<int64_t> alarm_steps(const Ledger& ledger, StepRange range);

/// The stretch of each alarm, then the one before each, then the two before those, and so on. A cause comes before
/// its alarm, and most likely not long before.
std::vector<Stretch> backward_from(const std::vector<int64_t>& alarms, const std::vector<Stretch>& stretches);

}  // namespace lockstep
