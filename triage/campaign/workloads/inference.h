// The workloads of inference: scoring a text, and continuing one greedily.
#pragma once

#include "triage/campaign/workloads/workload.h"

namespace lockstep::campaign {

std::unique_ptr<Workload> make_inference(const Settings& settings, const Scenario& scenario, int64_t input,
                                         Backend& backend);

}  // namespace lockstep::campaign
