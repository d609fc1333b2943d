// Seeded cases of every op, on awkward shapes and values, with the reference back end's answers.
#pragma once

#include <functional>

#include "kernels/ops/case.h"

namespace lockstep {

/// Calls `visit` with `rounds` cases of each kind of op. `largest` bounds the sizes of matrices.
void for_each_op_case(uint64_t seed, int rounds, int64_t largest, const std::function<void(Case&)>& visit);

/// The same for the products and attention of hopper or ampere math.
void for_each_block_case(Math math, uint64_t seed, int rounds, int64_t largest,
                         const std::function<void(Case&)>& visit);

}  // namespace lockstep
