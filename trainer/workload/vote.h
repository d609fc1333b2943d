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

/// The value that two or more voters hold, and more of them than hold any other.
std::optional<Digest> majority(const std::vector<Ballot>& ballots);

}  // namespace lockstep
