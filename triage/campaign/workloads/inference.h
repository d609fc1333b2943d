// The specimens of inference: scoring a text, continuing one greedily, and both with a right answer.
#pragma once

#include "triage/campaign/workloads/specimen.h"

namespace lockstep::campaign {

std::unique_ptr<Specimen> make_inference(const Settings& settings, const Scenario& scenario, int64_t input,
                                         Backend& backend);

}  // namespace lockstep::campaign
