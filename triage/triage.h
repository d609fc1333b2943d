// The way into triage.
#pragma once

#include "kernels/ops/backend.h"
#include "kernels/support/console.h"
#include "triage/run/recorded_run.h"

namespace lockstep {

/// Every member calls it and gets the report. `on_opened` sees the run's config before anything is computed.
Report triage(const TriageRequest& request, Group& group, Backend& backend, const Console& console,
              const std::function<void(const Config&)>& on_opened);

}  // namespace lockstep
