// What every part of one triage works with.
#pragma once

#include <algorithm>
#include <map>

#include "kernels/support/console.h"
#include "trainer/workload/workload.h"
#include "triage/run/recorded_run.h"

namespace lockstep {

/// Wall-clock time that ranks run out of together.
class Budget {
 public:
  explicit Budget(std::optional<double> seconds) : seconds_(seconds) {}

  /// Every member of `group` calls it.
  bool is_spent(Group& group) const {
    return seconds_ && std::ranges::max(group.gather(watch_.seconds())) >= *seconds_;
  }
  std::optional<double> seconds() const { return seconds_; }
  /// An allowance of its own, so that a search which ends late is still explained.
  Budget for_examining() const {
    return Budget(seconds_ ? std::optional(std::max(60.0, *seconds_ / 4)) : std::nullopt);
  }

 private:
  std::optional<double> seconds_;
  Stopwatch watch_;
};

/// The state that a wrong step began from.
struct StateBeforeStep {
  int64_t step = 0;
  HostState state;
};

struct Evidence;
struct Stretch;

struct Session {
  /// Of the state in host memory, at most.
  static constexpr int64_t kCopiesOfADiagnosis = 4;

  const RecordedRun& subject;
  Workload& workload;
  const Console& console;
  Budget budget;
  /// The ranks on this host.
  int64_t neighbours = 1;
  /// States that this rank has reached, by the step that begins from them, so that no question about a step needs the
  /// steps before it replayed again.
  std::map<int64_t, HostState> scenes{};
  /// For a workload with weaker rules of evidence: how all members together replay a stretch.
  std::function<Evidence(const Stretch&, const std::function<void(int64_t step)>&)> replay_stretch{};

  /// Whether each rank of this host could hold so many more copies of the state.
  bool has_room_for(int64_t states) const;
  /// Keeps the workload's state, which `step` begins from, if it is the run's and there is memory for it.
  void keep_scene(int64_t step);
  /// Gives the members of `team` the newest state that all have from `checkpoint` up to the one before `step`, and
  /// returns the number of that. Nothing if a run that is still training has pruned the checkpoint.
  std::optional<int64_t> restore_before(Group& team, int64_t checkpoint, int64_t step);
};

}  // namespace lockstep
