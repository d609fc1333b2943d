// The way to the fused attention kernels.
#pragma once

#include "kernels/cuda/launch/queue.h"

namespace lockstep::gpu {

/// Both return false, having done nothing, unless the op is in hopper or ampere math with the default key block, its
/// operands are aligned, and its head size is a multiple of 8 up to 128.
bool attend_fused(const Attention& op, Queue& queue);
bool attend_fused(const AttentionBackward& op, Queue& queue);

}  // namespace lockstep::gpu
