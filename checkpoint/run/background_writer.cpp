#include "checkpoint/run/background_writer.h"

#include <algorithm>

#include "checkpoint/state/schedule.h"

namespace lockstep {

Checkpoint& BackgroundWriter::stage() {
  wait();
  return staged_;
}

void BackgroundWriter::start(const Retention& retention) {
  writing_ = std::async(std::launch::async, [this, retention] { write(retention); });
}

bool BackgroundWriter::is_idle_within(std::chrono::duration<double> patience) const {
  return !writing_.valid() || writing_.wait_for(patience) == std::future_status::ready;
}

void BackgroundWriter::poll() {
  if (is_idle_within({})) wait();
}

void BackgroundWriter::wait() {
  if (writing_.valid()) writing_.get();
}

void BackgroundWriter::write(const Retention& retention) const {
  // A checkpoint must never be on disk without the records that lead to it.
  ledger_.sync();
  write_checkpoint(folder_.checkpoint(staged_.header.step), staged_);

  const std::vector<int64_t> steps = folder_.checkpoint_steps();
  std::set<int64_t> pinned = {staged_.header.step};
  for (const int64_t state : retention.pinned) {
    if (const auto after = std::ranges::upper_bound(steps, state); after != steps.begin()) pinned.insert(*(after - 1));
  }
  for (const int64_t step : expendable_checkpoints(steps, retention.newest, pinned)) folder_.remove_checkpoint(step);
}

}  // namespace lockstep
