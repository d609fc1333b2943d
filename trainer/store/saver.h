// Takes checkpoints from the ranks' devices to the run's folder, in the background and from one staged copy a rank.
// Members that see the folder write the parts side by side, and the writer then adds the root file. A checkpoint of
// one part has it inside that file.
#pragma once

#include <future>
#include <set>

#include "trainer/store/position.h"
#include "trainer/store/team.h"

namespace lockstep {

/// The bytes of state that go in one file, and that a rank stages at once, unless one tensor has more.
int64_t part_bytes(const Config& config, const StepOps& ops);
/// What each part holds: whole tensors, or if the weights are sharded, ranges that have one owner.
std::vector<std::vector<StoredTensor>> cut_into_parts(const StepOps& ops, int64_t most_bytes);

struct Retention {
  /// How many recent checkpoints to keep; all, if not given.
  std::optional<int64_t> newest;
  /// States that must stay reachable: the newest checkpoint at or before each is kept.
  std::set<int64_t> pinned;
};

/// Every member makes the same calls.
class Saver {
 public:
  Saver(const RunPlan& plan, Team& team, Stepper& stepper) : plan_(plan), team_(team), stepper_(stepper) {}

  /// Stores the state at `position`, unless that step has a checkpoint. Returns once it is staged.
  void save(const RunPosition& position, const Retention& retention);
  /// Whether all that has been begun is on disk, after waiting at most so long.
  bool is_idle_within(double seconds);
  /// Moves the checkpoint on if it can, and throws what went wrong in the background. `settle` waits until it is whole,
  /// and must come before the ledger's writer looks at or moves checkpoints, and before the team changes.
  void poll();
  void settle();

 private:
  enum class Stage : uint8_t { idle, parts, root };

  /// Brings `tensors` to the member `to`, from the shards or else from the member `holder`.
  void collect(const std::vector<StoredTensor>& tensors, int holder, int to);
  void make_room(const std::vector<StoredTensor>& tensors);
  void finish_own_write();
  void advance();
  void prune(const Retention& retention, int64_t newest) const;

  const RunPlan& plan_;
  Team& team_;
  Stepper& stepper_;
  Stage stage_ = Stage::idle;
  CheckpointHeader header_;
  Retention retention_;
  /// Left out for a checkpoint of one file.
  std::optional<Parts> parts_;
  /// Of this rank's finished parts.
  std::vector<Extent> written_;
  Checkpoint staged_;
  /// Last, so that its destructor waits before the staged copy goes.
  std::future<std::vector<Extent>> writing_;
};

}  // namespace lockstep
