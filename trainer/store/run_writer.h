// The writer's side of a run: it opens or starts the ledger, finds the state to go on from, and stores what happens.
#pragma once

#include "checkpoint/run/metrics.h"
#include "kernels/support/console.h"
#include "trainer/launch/plan.h"

namespace lockstep {

/// Where the loop takes up a run.
struct Start {
  int64_t step = 0;
  /// Not known of a new run's own state 0 until that has been made.
  std::optional<Digest> state;
  Digest chain = 0;
  FoundState found;
  /// Of `step`, if the ledger has it.
  std::optional<double> loss;
  /// The ledger already holds the steps up to this one. They are redone and compared, and not written again.
  int64_t recorded_until = 0;
  int64_t verified = 0;
  int64_t first_step = 0;
  int64_t skipped_steps = 0;
  int64_t skips_in_a_row = 0;
  auto fields() {
    return std::tie(step, state, chain, found, loss, recorded_until, verified, first_step, skipped_steps,
                    skips_in_a_row);
  }
};

std::vector<StoredTensor> stored_tensors(const Layout& layout);

/// What the ledger says of the whole run.
struct Account {
  std::vector<StoredNote> incidents;
  std::vector<StepRange> unaudited;
  int64_t verified = 0;
  auto fields() { return std::tie(incidents, unaudited, verified); }
};

class RunWriter {
 public:
  RunWriter(RunPlan& plan, const LaunchRecord& launch, const Console& console);

  // These find a state, and write no record. Unless one `verifies`, it reads no more of a checkpoint than its root.

  /// Of a new run.
  Start first_start(bool verifies);
  /// The newest checkpoint that is not after `step`.
  Start go_back(int64_t step, bool verifies);

  /// One of these comes before anything is appended, with a start whose state is loaded. `take_over` goes on where
  /// another member of this launch has stopped writing.
  Start begin_run(Start start);
  Start resume_run(Start start);
  void take_over();
  /// Checks one part of the checkpoint of `step`, and returns whether it has set that aside as damaged.
  bool sets_aside(int64_t step, const Path& part) const;
  /// Removes what a killed launch has left.
  void tidy_folder() const;

  /// A step up to the `recorded_until` of the latest start.
  RecordedStep recorded(int64_t step) const;
  /// Both read the ledger afresh if need be. `audit_start` keeps to guard.audit_steps and to this replay class.
  Account account();
  std::optional<int64_t> audit_start(bool takes_all_unverified);

  template <class Record>
  void append(const Record& record) {
    ledger_->append(record);
    is_stale_ = true;
  }
  /// These two go to the metrics as well.
  void append_step(const StepRecord& record);
  void append_validation(int64_t step, double loss);
  void append_discarded(const StepRecord& record) { ledger_->append_discarded(record); }
  /// Abandons the steps after `step`.
  void roll_back_to(int64_t step);

  /// All of a checkpoint's header that is the same for every step.
  const CheckpointHeader& header() const { return header_; }
  /// Waits until the ledger is on disk. It may be called from another thread.
  void sync() const { ledger_->sync(); }
  /// The same, and brings its index up to date.
  void sync_with_index();

 private:
  Ledger& read();
  void reopen();
  void open_metrics();
  void set_aside(int64_t step, const std::string& problem) const;
  std::optional<OpenCheckpoint> usable_checkpoint(int64_t step, bool verifies) const;
  FirstState newest_usable_state(int64_t last, bool verifies) const;

  RunPlan& plan_;
  LaunchRecord launch_;
  const Console& console_;
  CheckpointHeader header_;
  /// The plan's reader lacks some of what has been written.
  bool is_stale_ = false;
  Stopwatch since_index_;
  std::optional<LedgerWriter> ledger_;
  std::optional<Metrics> metrics_;
};

}  // namespace lockstep
