// The way into a fault-injection campaign.
#pragma once

#include "kernels/collectives/group.h"
#include "triage/campaign/workloads/settings.h"

namespace lockstep::campaign {

struct Result {
  Value json;
  std::string text;
};

/// Every member calls it, and member 0 gets the result. It runs the trials that `folder` lacks, and writes its tables
/// there. With `only`, it runs that one trial again, stores nothing, and returns its record.
/// `worker` is the command that runs `serve_gpu_trials` on this member's GPU.
Result run_campaign(const Settings& settings, const Path& folder, const std::optional<std::string>& only, Group& group,
                    Backend& backend, const std::vector<std::string>& worker);

}  // namespace lockstep::campaign
