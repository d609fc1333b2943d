// Writes the run of a PyTorch job, inside its rank 0: the ledger, the roots of snapshots, and the bound on its inputs.
#pragma once

#include "checkpoint/run/folder.h"
#include "checkpoint/run/lock.h"
#include "checkpoint/state/snapshot.h"
#include "trainer/workload/job_record.h"

namespace lockstep {

class JobWriter {
 public:
  struct Start {
    LaunchRecord launch;
    /// The parameters' names.
    std::vector<std::string> tensors;
    /// As the script has made it.
    JobState state;
    int64_t keep = 1;
    int64_t input_bytes = 0;
  };
  struct Recorded {
    std::string note;
    bool stops = false;
    bool wants_snapshot = false;
  };

  /// Makes the run, or goes on from its newest whole snapshot.
  JobWriter(const Path& root, const Start& start);
  JobWriter(const JobWriter&) = delete;
  JobWriter& operator=(const JobWriter&) = delete;
  ~JobWriter();

  /// The last that the job has done, or that it goes on from.
  int64_t step() const { return step_; }
  int64_t last_step() const { return ledger_->last_step(); }
  /// Of the snapshot of `step`, which may be yet to write.
  Path parts() const { return snapshot_parts(folder_.snapshot(step_), ledger_->state_at(step_)); }
  bool is_resumed() const { return is_resumed_; }
  const JobState& state() const { return state_; }
  const std::vector<std::string>& notes() const { return notes_; }

  /// Refuses a state that is not that of the snapshot.
  void check_resumed(const JobState& loaded);
  /// A step that the ledger has stays as it is if it came out the same.
  Recorded record(const std::vector<Value>& measured);
  void finish_snapshot(const std::vector<SnapshotPart>& parts);

 private:
  void meet_fleet() const;
  void resume(const Start& start);
  void branch(const std::string& why);
  void bound_inputs();
  void drop_inputs(StepRange steps);

  RunFolder folder_;
  RunLock lock_;
  LaunchRecord launch_;
  bool has_launch_ = false;
  int64_t keep_;
  int64_t most_input_bytes_;
  std::optional<Ledger> ledger_;
  std::optional<LedgerWriter> writer_;
  int64_t step_ = 0;
  JobState state_;
  bool is_resumed_ = false;
  std::vector<std::string> notes_;
  /// By step.
  std::map<int64_t, int64_t> input_bytes_;
  int64_t all_input_bytes_ = 0;
  int64_t input_bytes_since_snapshot_ = 0;
};

}  // namespace lockstep
