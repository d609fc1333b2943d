// A known-answer test of every op that a recipe uses.
#pragma once

#include "kernels/case.h"
#include "trainer/config/config.h"

namespace lockstep {

/// Takes one step of a miniature of `config` on the reference back end, and has `backend` repeat each op. Returns the
/// first that it gets wrong.
std::optional<Mismatch> self_test(Backend& backend, const Config& config);

}  // namespace lockstep
