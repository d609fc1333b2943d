// A group whose members are threads of this process, for running a whole job inside one rank.
#pragma once

#include "kernels/collectives/group.h"

namespace lockstep {

/// Calls `work` on a thread for each seat, and throws the first error that any of them threw. Tensors must be on the
/// host.
void run_on_threads(const std::vector<Seat>& seats, const std::function<void(std::unique_ptr<Group>)>& work);

}  // namespace lockstep
