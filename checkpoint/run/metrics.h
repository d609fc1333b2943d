// A run's curves for other programs: metrics.jsonl, and TensorBoard's event files. They follow the ledger's live
// branch, and nothing of Lockstep depends on them.
#pragma once

#include "checkpoint/ledger/ledger.h"
#include "checkpoint/run/tensorboard.h"
#include "kernels/support/console.h"
#include "kernels/support/value.h"

namespace lockstep {

class Metrics {
 public:
  /// Drops the rows that `ledger` does not have, and adds the steps that only it has.
  Metrics(Path run, const Ledger& ledger, int64_t tokens_per_step);

  void add_step(const StepRecord& record);
  /// Passed over unless `step` is the last one and has none yet, so that the rows stay in order.
  void add_validation(int64_t step, double loss);
  void cut_after(int64_t step);

 private:
  void add_step(const StepRecord& record, std::optional<double> seconds);
  void add_row(int64_t step, const std::vector<Value::Member>& fields);

  Path run_;
  int64_t tokens_per_step_;
  File rows_;
  int64_t end_ = 0;
  int64_t last_step_ = 0;
  int64_t validated_step_ = -1;
  /// Made for the first row after a start or a cut.
  std::optional<EventFile> events_;
  std::optional<Stopwatch> since_step_;
};

/// Drops what both kinds of file have after `step`, and returns the rows that metrics.jsonl has lost.
std::string rewind_metrics(const Path& run, int64_t step);
/// Puts back a file of such rows.
void restore_metrics(const Path& run, const Path& rows);

}  // namespace lockstep
