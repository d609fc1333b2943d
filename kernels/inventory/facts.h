// What a vendor asks about a device that is sent back.
#pragma once

#include "kernels/ops/backend.h"
#include "kernels/support/value.h"

namespace lockstep {

/// Of this process's own device, on which `backend` computes. What cannot be learned is null.
Value device_facts(const Device& device, const Backend& backend);

}  // namespace lockstep
