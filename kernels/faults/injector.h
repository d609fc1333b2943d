// Plays faulty hardware: wraps a back end and changes bits in the outputs of its ops. Nothing above can tell.
#pragma once

#include "kernels/faults/fault.h"
#include "kernels/ops/backend.h"

namespace lockstep {

/// Is told of each execution of an op in which a fault has changed bits.
using OnStrike = std::function<void(const Fault&, int64_t step, bool is_first)>;

/// `backend` with those of `faults` that belong to `device`.
std::unique_ptr<Backend> with_faults(std::unique_ptr<Backend> backend, const std::vector<Fault>& faults,
                                     const Device& device, const OnStrike& on_strike = {});

}  // namespace lockstep
