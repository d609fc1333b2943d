// What a step prints: a bar on a terminal, and a plain line anywhere else.
#pragma once

#include "checkpoint/ledger/records.h"
#include "kernels/support/console.h"
#include "trainer/config/config.h"

namespace lockstep {

class Progress {
 public:
  Progress(const Config& config, int64_t last_step) : config_(config), last_step_(last_step) {}

  /// All time counts, and a step's tokens count once however often it is attempted, audited or redone.
  void spend(double seconds, int64_t step_reached);
  /// A line about once a second. `audit_until` is 0 outside an audit, and `faults` counts those of this launch.
  void report(const StepRecord& record, int64_t audit_until, int64_t faults, const Console& console);
  std::optional<double> tokens_per_second() const;

 private:
  std::string pace(int64_t step) const;
  void draw_bar(const StepRecord& record, int64_t audit_until, int64_t faults, const Console& console) const;

  const Config& config_;
  int64_t last_step_;
  int64_t calls_ = 0;
  int64_t furthest_ = 0;
  int64_t steps_ = 0;
  double seconds_ = 0;
  std::optional<Stopwatch> since_report_;
};

}  // namespace lockstep
