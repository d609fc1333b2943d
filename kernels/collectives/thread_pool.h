// Threads that stand ready for short bursts of work. OpenMP would do, but its wait policy is fixed before main starts,
// and its barrier waits for a thread that has lost its core even if that has no task.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace lockstep::cpu {

class ThreadPool {
 public:
  using Call = void (*)(void* context, int thread);

  /// The caller is thread 0. Without `spins`, a thread that has no work sleeps at once.
  ThreadPool(int threads, bool spins);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// Calls `call` on this thread, and on each other that comes before this one's call has ended.
  void run(Call call, void* context);

 private:
  void serve(int thread);
  void dismiss();
  template <class Condition>
  void await(const Condition& holds);
  void wake();

  bool spins_;
  /// Odd while a call is open.
  alignas(64) std::atomic<uint64_t> round_ = 0;
  Call call_ = nullptr;
  void* context_ = nullptr;
  std::atomic<bool> dismissed_ = false;
  alignas(64) std::atomic<int> inside_ = 0;
  alignas(64) std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::thread> threads_;
};

}  // namespace lockstep::cpu
