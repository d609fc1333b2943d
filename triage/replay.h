// Replays stretches of a run against its ledger, on one team of devices.
#pragma once

#include "kernels/support/console.h"
#include "triage/hearing.h"
#include "triage/subject.h"

namespace lockstep {

/// The steps after a checkpoint, up to `last`.
struct Stretch {
  int64_t checkpoint = 0;
  int64_t last = 0;
};

struct Evidence {
  std::vector<Finding> findings;
  std::vector<StepRange> replayed;
  /// Those of them that were replayed for every rank.
  std::vector<StepRange> whole;
  /// Steps at which the record is not what the replay leads to. Some finding must account for them.
  std::vector<int64_t> departures;
  /// The steps whose update was judged too.
  std::vector<StepRange> updates;
  std::vector<SelfChecked> self_checked;
  std::vector<Anomaly> anomalies;
  std::vector<std::string> doubts;
  /// Recorded microbatches that were computed again.
  int64_t compared = 0;
};

template <class Archive>
void fields(Archive& archive, Evidence& e) {
  archive(e.findings, e.replayed, e.whole, e.departures, e.updates, e.self_checked, e.anomalies, e.doubts, e.compared);
}

/// Every member of `team` calls it. One of them returns the evidence, and the rest return none. A member that turns out
/// to be faulty leaves the team.
Evidence replay(const Subject& subject, Stepper& stepper, std::unique_ptr<Group> team,
                const std::vector<Stretch>& stretches, const Console& console);

}  // namespace lockstep
