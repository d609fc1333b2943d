// Activation recomputation, as a function from op list to op list.
#pragma once

#include "kernels/ops/op_list.h"

namespace lockstep {

/// Repeats each layer's forward ops, as `recompute/LAYER/NAME`, just before its backward ops, which then read the
/// copies. Only what passes from one layer to the next stays alive in between. No bit changes.
OpList with_recomputation(OpList list);

}  // namespace lockstep
