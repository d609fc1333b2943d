// Owners for the CUDA runtime's handles, and waiting with a deadline.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "kernels/ops/backend.h"

namespace lockstep::gpu {

/// The host, GPU and rank of this process, as `gpu_user` has them.
std::string whereabouts();
/// Fails with the error that `library` gave, and where.
[[noreturn]] void give_up_gpu(std::string_view library, std::string_view doing, std::string_view error);
void check(cudaError_t status, std::string_view doing);

/// Polls until `is_done`, and fails with `what` after the timeout. A blocking wait could never be given up.
void wait_until(const std::function<bool()>& is_done, double timeout_seconds, std::string_view what);

class Stream {
 public:
  Stream();
  cudaStream_t get() const { return stream_.get(); }
  bool is_idle() const;
  /// Makes later work on this stream wait for all that `other` holds now.
  void follow(cudaStream_t other) const;
  /// An event that takes the time when the work so far is done.
  std::shared_ptr<CUevent_st> stamp() const;

 private:
  std::shared_ptr<CUstream_st> stream_;
  std::shared_ptr<CUevent_st> event_;
};

/// Neither is cleared.
Memory device_memory(int64_t bytes);
Memory pinned_memory(int64_t bytes);

/// Device arrays that last until `reset`, and are kept for reuse. The order of one stream makes that safe.
class Scratch {
 public:
  /// One that hands out aligned addresses with no memory behind them.
  static Scratch counting();
  bool only_counts() const { return only_counts_; }

  uintptr_t take(int64_t bytes);
  void reset() { used_ = 0; }
  /// All that it holds.
  int64_t bytes() const;

  /// Gives back all that was taken during its life.
  class Scope {
   public:
    explicit Scope(Scratch& scratch) : scratch_(scratch), used_(scratch.used_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { scratch_.used_ = used_; }

   private:
    Scratch& scratch_;
    size_t used_;
  };

 private:
  std::vector<std::pair<Memory, int64_t>> slots_;
  size_t used_ = 0;
  bool only_counts_ = false;
};

/// A function of a library that is loaded on first use, so that a machine without it can still run all else.
void* vendor_symbol(const char* library, const char* name);

}  // namespace lockstep::gpu

/// The function `name` of `library`, with the type that its header gives it.
#define LOCKSTEP_VENDOR(library, name)                                         \
  ([] {                                                                        \
    static void* const found = ::lockstep::gpu::vendor_symbol(library, #name); \
    return reinterpret_cast<decltype(&(name))>(found);                         \
  }())
