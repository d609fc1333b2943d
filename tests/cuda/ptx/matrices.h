// The instructions that spread a matrix over a warp's lanes.
#pragma once

#include "kernels/math/tensor_core.h"
#include "tests/cuda/ptx/kernel.h"

namespace ptx {

/// mma.m16n8k16, each element by the same function as the reference back end's.
void multiply_fragments(Register* registers, const Instruction& instruction, const lockstep::BlockRules& rules);

/// The eight elements at the address that each lane gave to ldmatrix.
using MatrixRows = std::array<std::array<uint16_t, 8>, kWarp>;
void distribute_rows(Register* registers, const Instruction& instruction, const MatrixRows& rows);

}  // namespace ptx
