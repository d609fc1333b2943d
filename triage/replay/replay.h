// Replays stretches of a run against its ledger, on one team of devices.
#pragma once

#include "triage/replay/stretches.h"
#include "triage/run/session.h"

namespace lockstep {

struct Evidence {
  Stretch stretch;
  /// The budget ran out in it.
  bool is_cut_short = false;
  /// Members that would have had to decide alone, and proved unreliable.
  std::vector<std::string> discredited{};
  std::vector<Finding> findings{};
  std::vector<StepRange> replayed{};
  /// Those of them that were replayed for every rank.
  std::vector<StepRange> whole{};
  /// Steps at which the record is not what the replay leads to. Some finding must account for them.
  std::vector<int64_t> departures{};
  std::vector<SelfChecked> self_checked{};
  std::vector<Anomaly> anomalies{};
  std::vector<std::string> doubts{};
  /// Recorded microbatches that were computed again.
  int64_t compared = 0;

  void note_self_checked(int64_t step, const Device& device);
  bool is_disputed() const { return !findings.empty() || !doubts.empty() || !departures.empty() || !anomalies.empty(); }
  auto fields() {
    return std::tie(stretch, is_cut_short, discredited, findings, replayed, whole, departures, self_checked, anomalies,
                    doubts, compared);
  }
};

/// Every member of `team` calls it. One of them returns the evidence of each stretch that was begun, and the rest
/// return none. A member that turns out to be faulty leaves the team. `on_step` is told of each step that is begun.
std::vector<Evidence> replay(Session& session, std::unique_ptr<Group> team, const std::vector<Stretch>& stretches,
                             const std::function<void(int64_t step)>& on_step);

}  // namespace lockstep
