// Takes the place of kernels/cuda/simt.h, so that the kernels' own source runs on the host, one fiber a thread.
#pragma once

#include <cstring>

#include "kernels/cuda/runtime.h"
#include "tests/cuda/emulator/emulator.h"

#define LOCKSTEP_DEVICE
#define LOCKSTEP_UNROLL

namespace lockstep::gpu {

using emulator::barrier;
using emulator::block_index;
using emulator::shuffle_word;
using emulator::thread_index;

template <class Kernel>
void launch_kernel(const Kernel& kernel, int64_t blocks, cudaStream_t stream) {
  using Shared = typename Kernel::Shared;
  static_assert(sizeof(Kernel) <= 4096, "CUDA's limit on a kernel's parameters");
  static_assert(sizeof(Shared) <= size_t{48} << 10, "CUDA's limit on static shared memory");
  static_assert(Kernel::kThreads <= 1024 && Kernel::kThreads % 32 == 0);
  emulator::insist(blocks >= 1 && blocks <= 0x7fffffff, "a grid has 1 to 2^31 - 1 blocks");
  emulator::enqueue(stream, [=] {
    Shared shared;
    for (int64_t block = 0; block < blocks; ++block) {
      std::memset(static_cast<void*>(&shared), emulator::kPoison, sizeof shared);
      emulator::run_block(block, Kernel::kThreads, [&] { kernel(shared); });
    }
    return true;
  });
}

}  // namespace lockstep::gpu
