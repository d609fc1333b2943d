// The process that starts a job's ranks on this host for a replay. tools/python/lockstep/replay.py is its other end.
#pragma once

#include "checkpoint/ledger/records.h"
#include "kernels/support/subprocess.h"

namespace lockstep {

/// What a launch of a job stored of itself. Fails as `damaged` if that is malformed.
Value job_setup(const LaunchRecord& launch);
/// All that a replay of it would run, as one would type it.
std::string job_command(const Value& setup);

class Launcher {
 public:
  /// Its own output goes to `log`. It ends with this object, and with it the ranks.
  Launcher(const Value& setup, Path log);

  /// Returns `answers`, with one for each rank here, or else `error`.
  Value ask(const Value& request);

 private:
  Subprocess process_;
};

}  // namespace lockstep
