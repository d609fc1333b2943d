// Known-answer tests between steps, in slices of about a millisecond. They have memory of their own, and never touch
// the state.
#pragma once

#include "trainer/step/known_answers.h"
#include "trainer/workload/finding.h"

namespace lockstep {

/// Every member makes the same calls and gets the same findings.
class Probes {
 public:
  Probes(const Config& config, Backend& backend) : config_(config), backend_(backend) {}

  /// Runs a slice if the steps so far have earned it.
  std::vector<Finding> after(const StepRecord& record, Group& group);
  int64_t count() const { return count_; }
  /// Making the answers included.
  double seconds() const { return seconds_; }

 private:
  void make_cases(Group& group);

  const Config& config_;
  Backend& backend_;
  std::vector<Case> cases_;
  double earned_seconds_ = 0;
  double seconds_ = 0;
  int64_t count_ = 0;
  bool is_off_ = false;
};

}  // namespace lockstep
