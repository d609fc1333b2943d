// Tests of one device that need no other: known answers for every op, and a second opinion on real work.
#pragma once

#include "kernels/case.h"
#include "kernels/collectives/group.h"
#include "trainer/stepper.h"

namespace lockstep {

/// Takes one step of a miniature of `config` on the reference back end, and has `backend` repeat each op. Returns the
/// first that it gets wrong.
std::optional<Mismatch> self_test(Backend& backend, const Config& config);

/// Does one microbatch, or else the whole step with its update, from `stepper`'s state with other kernels on the host.
/// A fault that depends on position or value passes the self-test, and is unlikely to strike other code alike.
/// Tensor-core math has no second implementation, and gets nothing.
std::optional<StepRecord> second_opinion(const Stepper& stepper, int64_t step, std::optional<int> microbatch);

/// Has every member that is a GPU take the self-test, and returns a line for each that fails. If all fail alike the
/// build is to blame, and that is an error.
std::vector<std::string> failing_gpus(Backend& backend, const Config& config, Group& group);

}  // namespace lockstep
