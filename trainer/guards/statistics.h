// The statistical guards: gradient norms and distributions against peers and history, and the position of the loss.
// Their alarms order a recomputation and nothing else. docs/guards.md defines the scales.
#pragma once

#include "checkpoint/ledger/records.h"
#include "trainer/config/config.h"
#include "trainer/guards/alarm.h"
#include "trainer/step/reading.h"

namespace lockstep {

class Statistics {
 public:
  Statistics(GuardConfig config, std::vector<std::string> tensors);

  /// At most one alarm for each microbatch and guard. `readings` are in the order of the record's microbatches.
  std::vector<Alarm> check(const StepRecord& record, const std::vector<Reading>& readings) const;
  /// Adds a step in which no fault was found to the history.
  void learn(const StepRecord& record, const std::vector<Reading>& readings);

 private:
  /// The level that a quantity has lately had, and its mean distance from that.
  struct Track {
    double level = 0;
    double spread = 0;
    /// The farthest that a sound microbatch has been, fading. Healthy outliers come in bursts.
    double reach = 0;
    int64_t seen = 0;

    /// Callers cap each distance at the alarm's limit, so that an outlier does not hide the next.
    void follow(double middle, double distance, double farthest);
  };
  using Shape = std::array<double, TensorReading::kParts>;
  struct History {
    Track norm;
    /// Its `level` is unused: `shape` is.
    Track distance;
    Shape shape{};
  };
  class Peers;

  double norm_limit(const History& history) const;
  double shape_limit(const History& history) const;
  double loss_limit() const;
  /// `distances` are those of one microbatch's tensors, in octaves.
  std::optional<std::string> norm_outlier(const std::vector<double>& distances) const;
  void check_loss(const StepRecord& record, std::vector<Alarm>& alarms) const;

  GuardConfig config_;
  double outlier_octaves_;
  std::vector<std::string> tensors_;
  std::vector<History> history_;
  Track loss_;
  /// The mean loss is taken over windows of `stall_steps`.
  double window_sum_ = 0;
  int64_t window_steps_ = 0;
  std::optional<double> best_window_;
  std::optional<double> stalled_at_;
};

}  // namespace lockstep
