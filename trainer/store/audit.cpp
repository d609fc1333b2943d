#include "trainer/store/audit.h"

#include <algorithm>

namespace lockstep {

std::optional<int64_t> audit_start(const std::vector<StepRange>& unaudited, const std::vector<int64_t>& checkpoints,
                                   int64_t floor) {
  const auto oldest = std::ranges::lower_bound(checkpoints, floor);
  if (oldest == checkpoints.end()) return std::nullopt;
  const auto range = std::ranges::upper_bound(unaudited, *oldest, {}, &StepRange::last);
  if (range == unaudited.end()) return std::nullopt;
  return std::max(*oldest, range->first - 1);
}

}  // namespace lockstep
