// Writes checkpoints off the training thread, one at a time from one staged copy, so that memory stays bounded.
#pragma once

#include <future>
#include <set>

#include "checkpoint/run/folder.h"

namespace lockstep {

struct Retention {
  /// How many recent checkpoints to keep; all, if not given.
  std::optional<int64_t> newest;
  /// States that must stay reachable: the newest checkpoint at or before each is kept.
  std::set<int64_t> pinned;
};

class BackgroundWriter {
 public:
  BackgroundWriter(const RunFolder& folder, const LedgerWriter& ledger) : folder_(folder), ledger_(ledger) {}

  /// Waits for the write in flight, and returns the copy to fill.
  Checkpoint& stage();
  /// Syncs the ledger, writes the staged copy and prunes, all in the background.
  void start(const Retention& retention);
  bool is_idle_within(std::chrono::duration<double> patience) const;
  /// Each throws what a finished write threw. `wait` also waits for one in flight.
  void poll();
  void wait();

 private:
  void write(const Retention& retention) const;

  const RunFolder& folder_;
  const LedgerWriter& ledger_;
  Checkpoint staged_;
  /// Last, so that its destructor waits before the staged copy goes.
  std::future<void> writing_;
};

}  // namespace lockstep
