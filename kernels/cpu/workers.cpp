#include "kernels/cpu/workers.h"

#include <omp.h>

#include <atomic>
#include <exception>

#include "kernels/math/portable.h"
#include "kernels/support/error.h"
#include "kernels/tensor.h"

namespace lockstep::cpu {

void* Scratch::take_bytes(int64_t bytes) {
  constexpr int64_t kCacheLine = 64;
  if (used_ == slots_.size()) slots_.emplace_back();
  Slot& slot = slots_[used_++];
  if (slot.bytes < bytes) {
    slot.memory.reset(std::aligned_alloc(kCacheLine, round_up(bytes, kCacheLine)));
    slot.bytes = slot.memory ? bytes : 0;
    if (!slot.memory) fail(Exit::failed, "out of memory: cannot allocate {} MiB of scratch", bytes >> 20);
  }
  return slot.memory.get();
}

void Workers::run(int64_t count, int threads, const void* context, Call call) {
  if (threads == 1 || count <= 1) {
    for (int64_t index = 0; index < count; ++index) {
      scratch_[0].reset();
      call(context, index, scratch_[0]);
    }
    return;
  }
  std::exception_ptr failure;
  std::atomic<int64_t> handed_out = 0;
  // Always the whole team: OpenMP ends and restarts threads when its size changes.
#pragma omp parallel num_threads(this->threads())
  {
    portable::set_floating_point_environment();
    const int thread = omp_get_thread_num();
    const int team = std::min(threads, omp_get_num_threads());
    try {
      // A thread's first task is fixed, so that consecutive ops find their rows in its cache.
      for (int64_t index = thread < team ? thread : count; index < count; index = team + handed_out++) {
        scratch_[thread].reset();
        call(context, index, scratch_[thread]);
      }
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace lockstep::cpu
