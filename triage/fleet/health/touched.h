// What else a device has computed since it last passed a scan.
#pragma once

#include "checkpoint/run/device_history.h"
#include "kernels/support/text.h"

namespace lockstep::fleet {

struct TouchedRun {
  Path run;
  /// Those that the device took part in, and those of them that no other device has verified.
  std::vector<StepRange> steps{}, unverified{};
  /// Why the run could not be read, if it could not.
  std::string problem{};

  /// Empty if there is nothing left to check.
  std::string command() const;
};

struct Touched {
  Device device;
  /// 0 if it has never passed one.
  int64_t passed_at = 0;
  std::vector<TouchedRun> runs{};
};

/// Looks at the runs that were launched with `fleet`, and at `more`. Ledgers have no time for a step, so a launch that
/// was going on at the last pass counts whole.
Touched touched_by(const Device& device, const Fleet& fleet, const FleetState& state,
                   const std::vector<Path>& more = {});

Value to_value(const Touched& touched);
/// As lines of a report.
std::string describe(const Touched& touched);

}  // namespace lockstep::fleet
