// What one block of a kernel costs, counted while the interpreter runs it.
#pragma once

#include "tests/cuda/ptx/interpreter.h"

namespace estimate {

struct BlockCost {
  /// Of all warps, in rough machine instructions.
  double instructions = 0;
  double mmas = 0;
  /// The distinct 32-byte sectors that it reads, and those that it writes.
  double bytes = 0;
  /// Its longest chain of dependent instructions, if it had a multiprocessor to itself.
  double cycles = 0;
  /// Where it counts its arrival, if it does, and what the last block to arrive finds there.
  uint64_t arrivals = 0;
  uint32_t last_count = 0;
};

/// Leaves zeros where the block wrote, since a later kernel could be misled by part of a result.
BlockCost cost_of_block(const ptx::Launch& launch, ptx::Hardware hardware, uint32_t block);

}  // namespace estimate
