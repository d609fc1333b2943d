// Trials in GPU instructions. A kernel that crashes takes its process's GPU with it, so they run in a worker process,
// which is started again after each crash.
#pragma once

#include "kernels/support/subprocess.h"
#include "triage/campaign/workloads/strike.h"

namespace lockstep::campaign {

class GpuTrials {
 public:
  explicit GpuTrials(std::vector<std::string> command) : command_(std::move(command)) {}

  /// Where the fault struck, and its outcome.
  Value run(const std::string& name, size_t scenario, int64_t input);

 private:
  std::vector<std::string> command_;
  std::optional<ScratchFolder> scratch_;
  std::optional<Subprocess> worker_;
};

/// The worker. It answers on descriptor 3 until that is closed.
void serve_gpu_trials(const Settings& settings, std::vector<Scenario> scenarios, Backend& backend);

}  // namespace lockstep::campaign
