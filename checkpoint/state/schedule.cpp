#include "checkpoint/state/schedule.h"

#include <algorithm>
#include <bit>

namespace lockstep {

int64_t CheckpointSchedule::interval() const { return std::max<int64_t>(1, calm_interval_ >> halvings_); }

void CheckpointSchedule::notice_trouble() {
  if (interval() > 1 || halvings_ == 0) ++halvings_;
  // The checkpoint that ends a troubled interval is not a quiet one.
  quiet_checkpoints_ = -1;
}

bool CheckpointSchedule::approaches_focus(int64_t step) const {
  if (focus_ == 0 || step > focus_) return false;
  const int64_t distance = focus_ - 1 - step;
  return distance <= 0 || (distance < calm_interval_ && std::has_single_bit(static_cast<uint64_t>(distance)));
}

bool CheckpointSchedule::is_due(int64_t step) {
  const bool regular = step % interval() == 0;
  if (regular && halvings_ > 0 && ++quiet_checkpoints_ == 2) {
    --halvings_;
    quiet_checkpoints_ = 0;
  }
  return regular || step % calm_interval_ == 0 || approaches_focus(step);
}

std::vector<int64_t> expendable_checkpoints(const std::vector<int64_t>& steps, std::optional<int64_t> newest,
                                            const std::set<int64_t>& pinned) {
  std::vector<int64_t> expendable;
  if (!newest) return expendable;
  for (int64_t i = 1, kept = 0; i < std::ssize(steps) - *newest; ++i) {
    // One may go if the gap that it leaves is no longer than the time since that gap ended.
    if (steps[i + 1] - steps[kept] <= steps.back() - steps[i + 1] && !pinned.contains(steps[i])) {
      expendable.push_back(steps[i]);
    } else {
      kept = i;
    }
  }
  return expendable;
}

}  // namespace lockstep
