// The way into triage.
#pragma once

#include "kernels/ops/backend.h"
#include "kernels/support/console.h"
#include "triage/run/recorded_run.h"

namespace lockstep {

/// Every member calls it and gets the report. `on_opened` sees the run's config before anything is computed.
Report triage(const TriageRequest& request, Group& group, Backend& backend, const Console& console,
              const std::function<void(const Config&)>& on_opened);

/// Gets the commands that a replay would run, and fails unless it may.
using Consent = std::function<void(const std::vector<std::string>&)>;

/// The same for the run of a PyTorch job. A rank that is silent for `timeout_seconds` has hung.
Report triage_job(const TriageRequest& request, Group& group, const Console& console, double timeout_seconds,
                  const Consent& consent);

}  // namespace lockstep
