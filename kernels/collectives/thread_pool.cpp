#include "kernels/collectives/thread_pool.h"

#include <chrono>
#include <system_error>

#include "kernels/numbers/portable.h"
#include "kernels/support/error.h"

namespace lockstep::cpu {
namespace {

/// The next op comes within microseconds. After that a thread offers its core to others, and then it sleeps.
constexpr std::chrono::microseconds kSpinning(30);
constexpr std::chrono::microseconds kYielding(1000);

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

ThreadPool::ThreadPool(int threads, bool spins) : spins_(spins) {
  try {
    for (int thread = 1; thread < threads; ++thread) threads_.emplace_back([this, thread] { serve(thread); });
  } catch (const std::system_error& error) {
    dismiss();
    fail(Exit::failed, "cannot start {} threads: {}", threads, error.what());
  }
}

ThreadPool::~ThreadPool() { dismiss(); }

void ThreadPool::dismiss() {
  dismissed_ = true;
  wake();
  for (std::thread& thread : threads_) thread.join();
}

template <class Condition>
void ThreadPool::await(const Condition& holds) {
  if (holds()) return;
  const auto start = std::chrono::steady_clock::now();
  for (auto now = start; spins_ && now - start < kYielding; now = std::chrono::steady_clock::now()) {
    for (int turn = 0; turn < 16; ++turn, relax()) {
      if (holds()) return;
    }
    if (now - start > kSpinning) std::this_thread::yield();
  }
  std::unique_lock lock(mutex_);
  ++sleepers_;
  changed_.wait(lock, holds);
  --sleepers_;
}

void ThreadPool::wake() {
  if (sleepers_ == 0) return;
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
}

void ThreadPool::serve(int thread) {
  portable::set_floating_point_environment();
  for (uint64_t served = 0;;) {
    uint64_t round = 0;
    await([&] {
      round = round_;
      return (round % 2 == 1 && round != served) || dismissed_;
    });
    if (dismissed_) return;
    served = round;
    ++inside_;
    if (round_ == round) call_(context_, thread);
    if (--inside_ == 0) wake();
  }
}

void ThreadPool::run(Call call, void* context) {
  call_ = call;
  context_ = context;
  ++round_;
  wake();
  call(context, 0);
  ++round_;
  await([&] { return inside_ == 0; });
}

}  // namespace lockstep::cpu
