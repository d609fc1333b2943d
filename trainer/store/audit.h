// How far back an audit goes. The audit itself is the loop, redoing recorded steps with their work moved elsewhere.
#pragma once

#include "kernels/support/text.h"

namespace lockstep {

/// The state from which to replay, so as to take in as many `unaudited` steps as can be reached from one of
/// `checkpoints` that is not before `floor`. Nothing if none can.
std::optional<int64_t> audit_start(const std::vector<StepRange>& unaudited, const std::vector<int64_t>& checkpoints,
                                   int64_t floor);

}  // namespace lockstep
