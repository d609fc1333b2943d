// The way into triage.
#pragma once

#include "kernels/backend.h"
#include "kernels/support/console.h"
#include "triage/subject.h"

namespace lockstep {

/// Every member calls it and gets the report. `on_opened` sees the run's config before anything is computed.
Report triage(const TriageRequest& request, Group& group, Backend& backend, const Console& console,
              const std::function<void(const Config&)>& on_opened);

}  // namespace lockstep
