// All that kernels know of a GPU's threads: their numbers, barriers, warp shuffles and launching.
#pragma once

#include <type_traits>

#include "kernels/cuda/launch/queue.h"

#define LOCKSTEP_DEVICE __device__ __forceinline__
#define LOCKSTEP_UNROLL _Pragma("unroll")
#define LOCKSTEP_PRAGMA(text) _Pragma(#text)
#define LOCKSTEP_UNROLL_BY(count) LOCKSTEP_PRAGMA(unroll count)

namespace lockstep::gpu {

constexpr int kWarp = 32;
/// What a block may have of shared memory on every supported GPU, and what it may have without asking.
constexpr size_t kMostSharedBytes = 99 << 10;
constexpr size_t kPlainSharedBytes = 48 << 10;

LOCKSTEP_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
LOCKSTEP_DEVICE int lane_index() { return static_cast<int>(threadIdx.x % kWarp); }
LOCKSTEP_DEVICE int warp_index() { return static_cast<int>(threadIdx.x / kWarp); }
LOCKSTEP_DEVICE uint32_t block_index() { return blockIdx.x; }
LOCKSTEP_DEVICE void barrier() { __syncthreads(); }

/// The word of another lane. All lanes of the warp that have not returned must make the same call.
LOCKSTEP_DEVICE uint32_t word_of_lane(uint32_t word, int lane) { return __shfl_sync(0xffffffff, word, lane); }
LOCKSTEP_DEVICE uint32_t word_of_partner(uint32_t word, int mask) { return __shfl_xor_sync(0xffffffff, word, mask); }

/// The value of the lane whose number differs by `mask`.
template <class T>
LOCKSTEP_DEVICE T shuffle(T value, int mask) {
  uint32_t words[sizeof(T) / sizeof(uint32_t)];
  memcpy(words, &value, sizeof value);
  LOCKSTEP_UNROLL
  for (uint32_t& word : words) word = word_of_partner(word, mask);
  memcpy(&value, words, sizeof value);
  return value;
}

/// Tells the compiler that the address is in device memory, and so cannot alias shared memory.
template <class T>
LOCKSTEP_DEVICE T* global(uintptr_t address) {
  // nvcc forgets the assumption after a plain cast, and 13.0 never finishes with __cvta_global_to_generic.
  T* pointer = nullptr;
  asm("mov.u64 %0, %1;" : "=l"(pointer) : "l"(address));
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

/// Counts this block in `arrivals`, which the last of `blocks` sets back to 0. Returns whether it was the last, which
/// after a barrier sees what the others' calling threads wrote, and what their blocks wrote before a barrier.
LOCKSTEP_DEVICE bool arrives_last(uintptr_t arrivals, uint32_t blocks) {
  __threadfence();
  const bool is_last = atomicInc(global<uint32_t>(arrivals), blocks - 1) == blocks - 1;
  __threadfence();
  return is_last;
}

/// Division by a number that the host knows, in three instructions. Both numbers must be below 2^31.
class Divisor {
 public:
  explicit Divisor(int64_t divisor) : divisor_(narrow<int32_t>(divisor)), shift_(std::bit_width(divisor_ - 1)) {
    multiplier_ = static_cast<uint32_t>((((uint64_t{1} << shift_) - divisor_) << 32) / divisor_ + 1);
  }

  constexpr uint32_t value() const { return divisor_; }
  LOCKSTEP_DEVICE uint32_t quotient(uint32_t n) const { return (__umulhi(n, multiplier_) + n) >> shift_; }
  LOCKSTEP_DEVICE uint32_t remainder(uint32_t n) const { return n - quotient(n) * divisor_; }

 private:
  uint32_t divisor_;
  uint32_t shift_;
  uint32_t multiplier_;
};

/// A kernel is a struct with kThreads, a type Shared, and operator()(Shared&). With kBlocksAtOnce, it gets the
/// registers that let a multiprocessor hold that many blocks, and otherwise as few as ptxas sees fit.
template <class Kernel>
constexpr int blocks_at_once() {
  if constexpr (requires { Kernel::kBlocksAtOnce; }) return Kernel::kBlocksAtOnce;
  return 0;
}

template <class Kernel>
__global__ void __launch_bounds__(Kernel::kThreads, blocks_at_once<Kernel>())
    enter(const __grid_constant__ Kernel kernel) {
  extern __shared__ __align__(128) char shared_memory[];
  kernel(*reinterpret_cast<typename Kernel::Shared*>(shared_memory));
}

template <class Kernel>
void launch(const Kernel& kernel, int64_t blocks, const Queue& queue) {
  constexpr size_t kBytes = std::is_empty_v<typename Kernel::Shared> ? 0 : sizeof(typename Kernel::Shared);
  static_assert(kBytes <= kMostSharedBytes);
  if (!queue.is_live() || blocks == 0) return;
  if (kBytes > kPlainSharedBytes) {
    check(cudaFuncSetAttribute(enter<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes),
          "asking for shared memory");
  }
  const auto as_compiled = [&] {
    enter<<<narrow<int>(blocks), Kernel::kThreads, kBytes, queue.stream>>>(kernel);
    check(cudaGetLastError(), "launching a kernel");
  };
  if (queue.interceptor == nullptr) return as_compiled();
  intercept(queue, reinterpret_cast<const void*>(enter<Kernel>), blocks, Kernel::kThreads, kBytes, &kernel,
            as_compiled);
}

}  // namespace lockstep::gpu
