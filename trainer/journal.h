// The writer's side of a run: it opens or starts the ledger, finds the state to go on from, and stores what happens.
#pragma once

#include "checkpoint/background_writer.h"
#include "kernels/support/console.h"
#include "trainer/plan.h"

namespace lockstep {

/// Where a launch takes up a run.
struct Start {
  int64_t step = 0;
  Digest state = 0;
  Digest chain = 0;
  StateScalars scalars;
  /// Of `step`, if the ledger has it.
  std::optional<double> loss;
  /// The chain hashes of later steps that the ledger already holds. They are redone and compared, and not written
  /// again.
  std::vector<Digest> ahead;
  std::vector<Note> incidents;
};

template <class Archive>
void fields(Archive& archive, Start& s) {
  archive(s.step, s.state, s.chain, s.scalars, s.loss, s.ahead, s.incidents);
}

class Journal {
 public:
  /// Fills `state` with the state at `start().step`.
  Journal(RunPlan& plan, const LaunchRecord& launch, const Console& console, HostState& state);

  const Start& start() const { return start_; }
  LedgerWriter& ledger() { return *ledger_; }
  bool has_checkpoint(int64_t step) const { return std::filesystem::exists(plan_.folder.checkpoint(step)); }
  /// Abandons the steps after `step`.
  void roll_back_to(int64_t step);

  /// Waits for the write in flight, and returns the state to fill for `save`.
  HostState& stage() { return writer_->stage().state; }
  void save(int64_t step, Digest state, Digest chain, const Device& replica, const std::set<int64_t>& pinned);
  /// Both throw what went wrong in the background. `finish` waits until all is on disk.
  void poll() { writer_->poll(); }
  void finish();

 private:
  void begin_run(LaunchRecord launch, HostState& state);
  void resume_run(const LaunchRecord& launch, HostState& state);
  std::optional<Checkpoint> usable_checkpoint(int64_t step) const;
  Checkpoint newest_usable_state() const;

  RunPlan& plan_;
  const Console& console_;
  Start start_;
  /// All of a checkpoint's header that is the same for every step.
  CheckpointHeader header_;
  std::optional<LedgerWriter> ledger_;
  std::optional<BackgroundWriter> writer_;
};

}  // namespace lockstep
