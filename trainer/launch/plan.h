// All that a launch settles before it writes anything: the complete config, its data, and whether it fits the run.
#pragma once

#include "checkpoint/run/device_history.h"
#include "checkpoint/run/folder.h"
#include "checkpoint/run/lock.h"
#include "kernels/collectives/group.h"
#include "kernels/support/console.h"
#include "trainer/data/dataset.h"

namespace lockstep {

/// The member that reads and writes the run's folder, unless it is evicted. The others need not see it.
constexpr int kWriter = 0;

struct TrainRequest {
  /// A file, or a run whose config is then `stored_setup`.
  std::string config_path;
  std::optional<std::string> stored_setup;
  std::vector<std::string> overrides;
  Path out;
  std::optional<int64_t> until;
  /// Counted from when the request was made.
  std::optional<double> time_limit_seconds;
  Stopwatch age;
  /// If a checkpoint takes longer than the time-out, `abort` ends the job. Throwing would wait for that write.
  std::optional<double> timeout_seconds;
  std::function<void(const Error&)> abort;
  /// The devices that were left out of the group.
  std::vector<std::string> excluded;
  /// As asked for, and less those that stand in for devices which were quarantined before the launch.
  int64_t spares = 0;
  int64_t spares_left = 0;
  /// The ranks of the launch that are excluded or quarantined.
  int64_t idle = 0;
  /// Where the history of devices is kept, and what it held at launch.
  Path fleet;
  std::vector<Standing> standings;
  /// A checkpoint of another run to start from.
  std::optional<Path> from;
  /// Go on although the bits cannot be those that the run would have had.
  bool new_replay_class = false;
  bool drill = false;

  /// Of the launch.
  int64_t ranks = 1;

  /// What the ledger keeps of how the launch was asked for, to suggest the next.
  std::vector<std::string> arguments() const;
};

/// The complete config of a new run. It reads neither the data nor the run's folder.
Config planned_config(const TrainRequest& request);

/// Refuses a `train.shard_ranks` that suits neither the launch's working ranks nor those of them that are not left
/// idle.
void check_shard_ranks(const Config& config, int64_t launched, int64_t active);

/// What every member needs to read or make a state.
struct FoundState {
  StateScalars scalars;
  /// Left out for the recipe's own state 0.
  std::optional<StoredState> stored{};
  auto fields() { return std::tie(scalars, stored); }
};

struct FirstState {
  /// Its step, lineage and drill stamp.
  CheckpointHeader header;
  FoundState state;
};

struct RunPlan {
  /// Every member calls it. What any of them refuses, all do.
  RunPlan(TrainRequest request, Group& group, Backend& backend);

  /// The step that this launch ends on.
  int64_t last_step() const { return std::min(config.train.steps, request.until.value_or(config.train.steps)); }
  /// What the run began or begins with. Only the writer calls it. Unless it `verifies`, a parent's values are not read.
  FirstState first_state(bool verifies) const;
  /// It opens no file until it is read.
  StateSource source_of(const FoundState& found) const;

  TrainRequest request;
  RunFolder folder;
  Config config;
  std::optional<Dataset> data;
  std::string replay_class;
  bool is_new = false;
  bool has_parent = false;
  /// The run was last trained in another replay class.
  bool changes_class = false;
  /// On the writer, if the run exists.
  std::optional<RunLock> lock;
  std::optional<Ledger> ledger;
};

}  // namespace lockstep
