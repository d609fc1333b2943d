// The one rule by which differing bits are settled.
#pragma once

#include <optional>
#include <vector>

#include "kernels/numbers/digest.h"

namespace lockstep {

struct Ballot {
  /// Stands for a device. A device that votes twice for a value counts once.
  int voter = 0;
  Digest value = 0;
};

/// The value that two or more voters hold, at least half of all `devices`, and more than hold any other. It is right as
/// long as fewer than half of the devices err alike. Those that gave no ballot count among the devices.
std::optional<Digest> majority(const std::vector<Ballot>& ballots, int64_t devices);

}  // namespace lockstep
