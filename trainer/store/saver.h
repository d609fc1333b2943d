// Takes checkpoints from the ranks' devices to the run's folder. A large or sharded state goes in parts, which the
// members that see the folder write side by side, and the writer adds the root file once all are on disk.
#pragma once

#include <future>

#include "trainer/store/team.h"

namespace lockstep {

/// The bytes of state that go in one file, and that a rank stages at once, unless one tensor has more.
int64_t part_bytes(const Config& config, bool on_gpu);
/// For each part, the number of the first tensor after it.
std::vector<int64_t> cut_into_parts(const Layout& layout, int64_t most_bytes, int shards);

/// Every member makes the same calls.
class Saver {
 public:
  Saver(const RunPlan& plan, Team& team, Stepper& stepper) : plan_(plan), team_(team), stepper_(stepper) {}

  /// Stores the state that the ranks `holders` have, unless that step has a checkpoint. Returns once it is staged.
  void save(const std::vector<int>& holders, const Moment& moment, const Retention& retention);
  /// Whether the last checkpoint is on disk, after waiting at most so long.
  bool is_idle_within(double seconds);
  /// Adds the root file if the parts are there. `settle` waits for them, and must come before the journal looks at or
  /// moves checkpoints, and before the team changes.
  void poll();
  void settle();

 private:
  struct Pending {
    Moment moment;
    Retention retention;
    Device replica;
    StateScalars scalars;
    std::vector<int64_t> part_ends;
  };

  void save_parts(const std::vector<int>& holders, Pending pending);
  /// Brings `span` of the state to the member `to`, from the shards or else from the member `holder`.
  void collect(Span span, int holder, int to, HostState* into) const;
  void finish_own_part();

  const RunPlan& plan_;
  Team& team_;
  Stepper& stepper_;
  std::optional<Pending> pending_;
  /// Of this rank's finished parts of the pending checkpoint.
  Digest written_ = 0;
  Checkpoint staged_;
  /// Last, so that its destructor waits before the staged copy goes.
  std::future<Digest> writing_;
};

}  // namespace lockstep
