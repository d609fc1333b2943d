// The run under triage, opened read-only, with all that must match before anything is blamed.
#pragma once

#include "checkpoint/run/folder.h"
#include "kernels/collectives/group.h"
#include "trainer/data/dataset.h"
#include "trainer/workload/workload.h"
#include "triage/report/report.h"

namespace lockstep {

struct TriageRequest {
  /// A run, or a checkpoint.
  Path target;
  std::optional<StepRange> steps;
  std::optional<int> rank;
  bool live = false;
  /// Without it, the first of them that fits.
  std::optional<Residence> residence;
  /// Where the training data is now.
  std::vector<std::string> data;
  /// Where the model of an inference run is now.
  std::optional<std::string> model;
  bool drill = false;
  /// A live search repeats until it would have found, with this confidence, a device that spoils this share of its
  /// microbatches.
  double confidence = 0.99;
  double rate = 0.01;
  /// A PyTorch job's disputed step is repeated until a race that strikes this share of its tries would have shown.
  double race_rate = 0.1;
  bool repeats_when_clean = false;
  std::optional<double> budget_seconds;
  /// Pass over what an unfinished triage has replayed.
  bool afresh = false;
  /// Files to write.
  std::optional<Path> page;
  std::optional<Path> reproducer;
  /// JSON, for the reproducer.
  std::string versions = "{}";
};

struct RecordedRun {
  /// Every member calls it. Fails as `damaged`, or as `inconclusive` if the run is incomparable.
  /// There is no `backend` for a PyTorch job, which has no config, data or class here.
  RecordedRun(const TriageRequest& request, Group& group, const Backend* backend);

  /// The live-branch checkpoints that `ranges` start from and pass, ascending, each verified by one member.
  std::vector<int64_t> verified_checkpoints(const std::vector<StepRange>& ranges, Group& group) const;
  /// Of one of those. Whoever reads its values checks their digest.
  OpenCheckpoint open(int64_t step) const;
  /// Runs `read`, and returns false if it failed because that checkpoint has been removed since it was listed.
  bool unless_pruned(int64_t step, const std::function<void()>& read) const;
  /// Fails as incomparable, on all who call it, if a replay had other tokens or another class than the run.
  void check_comparable(const StepRecord& recorded, const std::vector<Execution>& replayed) const;
  /// A report that knows the run and has no verdict yet.
  Report blank_report() const;

  const TriageRequest& request;
  /// Both are left out for a checkpoint that lies in no run.
  std::optional<RunFolder> folder;
  std::optional<Ledger> ledger;
  std::optional<CheckpointHeader> lone_checkpoint;
  Config config;
  std::optional<Dataset> data;
  /// Of this launch.
  std::string replay_class;
  /// Empty (last before first) if the run has no steps.
  StepRange range;
  /// No replay can begin before it. A job drops its oldest inputs.
  int64_t oldest_step = 0;
  bool is_job = false;
  /// It has no data and no checkpoints, and a replay can begin at any step.
  bool is_inference = false;
  /// Of this triage.
  bool is_on_cpus = false;
  /// Nothing said which steps, so `range` is all that there is.
  bool is_whole_run = false;
  /// Otherwise only their roots are checked beforehand, since one member would take too long over the rest.
  bool verifies_checkpoints = true;
};

}  // namespace lockstep
