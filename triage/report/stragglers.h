// Devices that a run's records show to be slow again and again.
#pragma once

#include "checkpoint/ledger/ledger.h"
#include "trainer/workload/finding.h"

namespace lockstep {

/// From the last steps of the last launch that has any. A slow device is not a wrong one.
std::vector<Finding> find_stragglers(const Ledger& ledger);

}  // namespace lockstep
