// Finds two accesses to the same bytes, one of them a write, that nothing orders. Blocks run one after another here,
// and so do the warps of a block between barriers, so a race rarely changes a result. It has to be seen for itself.
//
// A barrier orders the threads of a block. Between blocks, a thread publishes its writes by a fence and then an atomic
// operation, and a block acquires what is published by an atomic operation, a fence and a barrier. Nothing else orders
// anything, not even the lanes of one warp.
#pragma once

#include <cstdint>
#include <map>
#include <span>

namespace ptx {

/// A phase, which is a block's time between two barriers, and a thread in it. Phases are numbered through the process.
using Stamp = uint64_t;

/// What was last done to two bytes.
struct History {
  Stamp write, read;

  bool operator==(const History&) const = default;
};

class RaceDetector {
 public:
  void begin_launch() {
    launch_ = phase_ + 1;
    published_.clear();
  }
  void begin_block() {
    block_ = ++phase_;
    fenced_.clear();
    has_used_atomic_.clear();
    acquired_ = kNever;
  }
  void pass_barrier() { ++phase_; }

  void fence(int thread) {
    fenced_[thread] = stamp(thread);
    if (has_used_atomic_.contains(thread) && acquired_ == kNever) acquired_ = phase_;
  }
  void atomic(int thread) {
    has_used_atomic_[thread] = true;
    if (fenced_.contains(thread)) published_[block_] = fenced_[thread];
  }

  /// Returns false at a race. Shared memory begins anew with each block.
  bool access(std::span<History> histories, int thread, bool is_shared, bool writes) const {
    for (size_t i = 0; i < histories.size();) {
      const History before = histories[i];
      History after = before;
      if (!(writes ? write(after, thread, is_shared) : read(after, thread, is_shared))) return false;
      for (; i < histories.size() && histories[i] == before; ++i) histories[i] = after;
    }
    return true;
  }

 private:
  bool read(History& history, int thread, bool is_shared) const {
    if (conflicts(history.write, thread, is_shared)) return false;
    const uint64_t phase = history.read >> kThreadBits;
    if (phase == phase_) {
      if (history.read != stamp(thread)) history.read = stamp(kSeveral);
    } else if (is_shared || phase < launch_ || phase >= block_) {
      history.read = stamp(thread);
    }
    return true;
  }
  bool write(History& history, int thread, bool is_shared) const {
    const bool is_ordered = !conflicts(history.write, thread, is_shared) && !conflicts(history.read, thread, is_shared);
    history.write = stamp(thread);
    return is_ordered;
  }

  static constexpr int kThreadBits = 11;
  static constexpr int kSeveral = (1 << kThreadBits) - 1;
  static constexpr uint64_t kNever = ~uint64_t{0};

  Stamp stamp(int thread) const { return phase_ << kThreadBits | thread; }

  bool conflicts(Stamp earlier, int thread, bool is_shared) const {
    const uint64_t phase = earlier >> kThreadBits;
    if (phase >= block_) return phase == phase_ && earlier != stamp(thread);
    return !is_shared && phase >= launch_ && !(acquired_ < phase_ && is_published(earlier));
  }

  /// What a fence covers: its own thread's accesses, and its block's before the last barrier.
  bool is_published(Stamp earlier) const {
    const auto after = published_.upper_bound(earlier >> kThreadBits);
    if (after == published_.begin()) return false;
    const Stamp fence = std::prev(after)->second;
    return earlier == fence || earlier >> kThreadBits < fence >> kThreadBits;
  }

  /// The present phase, and the first of this block and of this launch.
  uint64_t phase_ = 0, block_ = 0, launch_ = 0;
  uint64_t acquired_ = kNever;
  std::map<int, Stamp> fenced_;
  std::map<int, bool> has_used_atomic_;
  /// By a block's first phase.
  std::map<uint64_t, Stamp> published_;
};

}  // namespace ptx
