// All that kernels know of the GPU: threads, barriers, warp shuffles and launching. The tests put a header of the same
// name before this one, and so run the same kernels on the host.
#pragma once

#include "kernels/cuda/runtime.h"

#define LOCKSTEP_DEVICE __device__
#define LOCKSTEP_UNROLL _Pragma("unroll")

namespace lockstep::gpu {

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int64_t block_index() { return blockIdx.x; }
__device__ inline void barrier() { __syncthreads(); }
/// The word of the lane whose number differs by `mask`. All 32 lanes must call it.
__device__ inline uint32_t shuffle_word(uint32_t word, int mask) { return __shfl_xor_sync(0xffffffff, word, mask); }

/// A kernel is a struct with kThreads, a type Shared, and operator()(Shared&).
template <class Kernel>
__global__ void __launch_bounds__(Kernel::kThreads) enter(const __grid_constant__ Kernel kernel) {
  __shared__ typename Kernel::Shared shared;
  kernel(shared);
}

template <class Kernel>
void launch_kernel(const Kernel& kernel, int64_t blocks, cudaStream_t stream) {
  enter<<<narrow<int>(blocks), Kernel::kThreads, 0, stream>>>(kernel);
  check(cudaGetLastError(), "launching a kernel");
}

}  // namespace lockstep::gpu
