// The folder that holds a run: its ledger, its checkpoints, and what rollbacks have set aside.
#pragma once

#include "checkpoint/ledger/ledger.h"
#include "checkpoint/run/commands.h"
#include "checkpoint/state/checkpoint.h"

namespace lockstep {

class RunFolder {
 public:
  explicit RunFolder(Path root) : root_(std::move(root)) {}
  /// Refuses a path that holds no run.
  static RunFolder existing(const Path& root);
  /// The run whose checkpoints folder `checkpoint` lies in, if any.
  static std::optional<RunFolder> around(const Path& checkpoint);

  const Path& root() const { return root_; }
  Path ledger() const { return root_ / "ledger"; }
  Path lock() const { return root_ / "lock"; }
  Path checkpoints() const { return root_ / "checkpoints"; }
  /// For a PyTorch job it is the snapshot.
  Path checkpoint(int64_t step) const;
  Path snapshot(int64_t step) const { return checkpoints() / fmt::format("step-{:08}.json", step); }
  /// A job's stored batches.
  Path inputs() const { return root_ / "inputs"; }
  Path inputs(int64_t step) const { return inputs() / fmt::format("{:08}", step); }
  /// Fails as `damaged` if there are checkpoints and no ledger.
  bool holds_run() const;
  /// Whether the run is of a PyTorch job. False if it cannot be read.
  bool holds_job() const;
  bool holds_inference() const;

  /// Of every file that is named like a checkpoint, ascending.
  std::vector<int64_t> checkpoint_steps() const;
  /// Runs `read`, and returns false if it failed because a running job has removed that checkpoint since it was listed.
  bool unless_pruned(int64_t step, const std::function<void()>& read) const;
  /// Moves checkpoints to superseded/, under names that are free, and returns those. If the checkpoints lie on another
  /// file system than the run, that folder is among them.
  std::vector<Path> supersede(const std::vector<int64_t>& steps) const;
  void remove_checkpoints(const std::vector<int64_t>& steps) const;
  /// Fails if a checkpoint could not be written, so that this is not first learnt a thousand steps on.
  void probe() const;
  /// Removes what a killed writer left half written.
  void remove_temporaries() const;
  /// By the step that they are named after.
  std::multimap<int64_t, Path> parts_folders() const;
  /// A free name in superseded/ for a file of this name.
  Path superseded(const Path& name) const;

 private:
  Path root_;
};

/// Whether the checkpoint of `step` with this header belongs to the ledger's live branch. False if a rollback abandoned
/// it. Fails as `damaged` if the ledger has never heard of it.
bool is_on_live_branch(const RunFolder& folder, const Ledger& ledger, int64_t step, const CheckpointHeader& header);

/// Abandons the steps after `step`: first in the ledger, then by moving their checkpoints. Returns the steps moved.
std::vector<int64_t> roll_back(const RunFolder& folder, LedgerWriter& ledger, int64_t step);

}  // namespace lockstep
