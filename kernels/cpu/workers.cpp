#include "kernels/cpu/workers.h"

#include <atomic>
#include <exception>

#include "kernels/ops/tensor.h"
#include "kernels/support/error.h"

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

struct Workers::Job {
  Workers& workers;
  int64_t count;
  int team;
  const void* context;
  Call call;
  std::atomic<int64_t> next;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure{};

  /// A thread's first task is fixed, so that consecutive ops find their rows in its cache. Those of threads that have
  /// not come are taken last.
  void work(int thread) {
    if (thread >= team) return;
    Scratch& scratch = workers.scratch_[thread];
    const auto take = [&](int64_t index) {
      scratch.reset();
      call(context, index, scratch);
    };
    const auto take_first_of = [&](int owner) {
      std::atomic<uint64_t>& began = workers.began_[owner].job;
      if (began != workers.job_ && began.exchange(workers.job_) != workers.job_) take(owner);
    };
    try {
      take_first_of(thread);
      for (int64_t index = 0; count > team && (index = next++) < count;) take(index);
      for (int owner = 1; thread == 0 && owner < team; ++owner) take_first_of(owner);
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  }
};

void Workers::run(int64_t count, int threads, const void* context, Call call) {
  if (threads == 1 || count <= 1) {
    for (int64_t index = 0; index < count; ++index) {
      scratch_[0].reset();
      call(context, index, scratch_[0]);
    }
    return;
  }
  const auto team = static_cast<int>(std::min<int64_t>(threads, count));
  Job job{*this, count, team, context, call, team};
  ++job_;
  pool_.run([](void* own, int thread) { static_cast<Job*>(own)->work(thread); }, &job);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace lockstep::cpu
