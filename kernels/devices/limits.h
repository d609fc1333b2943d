// What this process may use of its host, which in a container or a Slurm job is less than the host has.
#pragma once

#include <cstdint>
#include <optional>

namespace lockstep {

/// The bytes that can be taken without swapping, and within the control group's limit. Nothing, if it is not known.
std::optional<int64_t> available_memory();
/// The control group's share of time, in whole cores, if it has one.
std::optional<int> core_quota();

}  // namespace lockstep
