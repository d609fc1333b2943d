// The threads of the CPU back end and their scratch memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "kernels/collectives/thread_pool.h"

namespace lockstep::cpu {

/// Aligned arrays that last until `reset`. They are kept for reuse, so a step that has run once allocates nothing.
class alignas(64) Scratch {
 public:
  template <class T = float>
  T* take(int64_t count) {
    return static_cast<T*>(take_bytes(count * static_cast<int64_t>(sizeof(T))));
  }
  void reset() { used_ = 0; }
  /// Calls `work`, and then takes back all that it took.
  template <class Work>
  void lend(const Work& work) {
    const size_t used = used_;
    work();
    used_ = used;
  }

 private:
  struct Slot {
    std::unique_ptr<void, void (*)(void*)> memory{nullptr, std::free};
    int64_t bytes = 0;
  };
  void* take_bytes(int64_t bytes);

  std::vector<Slot> slots_;
  size_t used_ = 0;
};

class Workers {
 public:
  Workers(int threads, bool spins) : scratch_(threads), began_(threads), pool_(threads, spins) {}

  int threads() const { return static_cast<int>(scratch_.size()); }
  /// How many threads are worth waking for work of about this many element operations.
  int threads_for(int64_t work) const { return static_cast<int>(std::clamp<int64_t>(work >> 13, 1, threads())); }
  /// Memory for the op as a whole, such as each task's result.
  Scratch& shared() { return shared_; }

  /// Calls `task(index, scratch)` for each index, in any order.
  template <class Task>
  void for_each(int64_t count, int64_t work, const Task& task) {
    run(count, threads_for(work), &task, [](const void* context, int64_t index, Scratch& scratch) {
      (*static_cast<const Task*>(context))(index, scratch);
    });
  }

  /// Calls `task(first, end, scratch)` on ranges that cover [0, count), one a thread.
  template <class Task>
  void for_ranges(int64_t count, int64_t work, const Task& task) {
    const int64_t parts = std::min<int64_t>(threads_for(work), count);
    for_each(parts, work,
             [&](int64_t part, Scratch& scratch) { task(count * part / parts, count * (part + 1) / parts, scratch); });
  }

 private:
  using Call = void (*)(const void* context, int64_t index, Scratch& scratch);
  void run(int64_t count, int threads, const void* context, Call call);

  struct alignas(64) Began {
    std::atomic<uint64_t> job = 0;
  };
  struct Job;

  std::vector<Scratch> scratch_;
  Scratch shared_;
  /// The number of the job in hand, and for each thread the last in which its first task was begun.
  uint64_t job_ = 0;
  std::vector<Began> began_;
  ThreadPool pool_;
};

}  // namespace lockstep::cpu
