// The machines and builds that must give the same bits for a recipe.
#pragma once

#include "kernels/collectives/group.h"
#include "trainer/config/config.h"

namespace lockstep {

/// Portable, hopper and ampere math are one class each, for all devices. In tensor-core math it also has the GPU's
/// architecture and size, the library's version, and a hash of the config's algorithms.
std::string replay_class(const Config& config, const Backend& backend);

/// Gives every member's config the same algorithms: those that it has already if they are of `recorded_class`, and
/// otherwise the first member's choice. Returns the launch's class, and refuses members of different ones.
std::string settle_replay_class(Config& config, const std::string& recorded_class, Backend& backend, Group& group);

}  // namespace lockstep
