// Hyper-checkpointing: when to write a checkpoint, and which ones to keep.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

namespace lockstep {

class CheckpointSchedule {
 public:
  /// `focus` is a step at which an earlier attempt went wrong, or 0.
  CheckpointSchedule(int64_t calm_interval, int64_t focus) : calm_interval_(calm_interval), focus_(focus) {}

  /// Halves the interval, down to every step.
  void notice_trouble();
  /// Whether to keep the state after `step`. Call once a step: two quiet checkpoints in a row double the interval.
  bool is_due(int64_t step);
  int64_t interval() const;
  /// The signs of trouble that calm has not yet made up for.
  int halvings() const { return halvings_; }
  /// Whether trouble, or a focus within one calm interval, has the run hyper-checkpointing at `step`.
  bool is_hyper(int64_t step) const { return halvings_ > 0 || (step <= focus_ && focus_ - step < calm_interval_); }
  /// Whether `step` is the focus, the step before it, or 1, 2, 4, ... steps before that, within one calm interval.
  bool approaches_focus(int64_t step) const;

 private:
  int64_t calm_interval_;
  int64_t focus_;
  int halvings_ = 0;
  int quiet_checkpoints_ = 0;
};

/// How long training may wait for storage before checkpoints are put off.
class StallBudget {
 public:
  /// `share` is of the training time. At 1, nothing is ever put off.
  explicit StallBudget(double share) : share_(share) {}

  void earn(double trained_seconds) { seconds_ = std::min(kMostSaved, seconds_ + share_ * trained_seconds); }
  void spend(double stalled_seconds) { seconds_ -= stalled_seconds; }
  bool is_unlimited() const { return share_ >= 1; }
  /// For the next checkpoint. Below 0, earlier ones have taken too long.
  double patience_seconds() const { return std::min(kLongestWait, seconds_); }

 private:
  /// A hiccup, or a short run, loses no checkpoint.
  static constexpr double kMostSaved = 10;
  static constexpr double kLongestWait = 2;

  double share_;
  double seconds_ = kMostSaved;
};

/// Of `steps` (ascending), those that may go. What stays is the first, the `newest` few (all, if not given), older ones
/// at distances that double, and the `pinned`.
std::vector<int64_t> expendable_checkpoints(const std::vector<int64_t>& steps, std::optional<int64_t> newest,
                                            const std::set<int64_t>& pinned);

}  // namespace lockstep
