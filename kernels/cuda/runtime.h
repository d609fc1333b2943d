// Owners for the CUDA runtime's handles, and waiting with a deadline.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "kernels/backend.h"

namespace lockstep::gpu {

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
  template <class T>
  T* take(int64_t count) {
    return reinterpret_cast<T*>(take_bytes(count * static_cast<int64_t>(sizeof(T))));
  }
  size_t mark() const { return used_; }
  /// Gives back all that was taken since `mark`.
  void reset(size_t mark = 0) { used_ = mark; }

 private:
  std::byte* take_bytes(int64_t bytes);

  std::vector<std::pair<Memory, int64_t>> slots_;
  size_t used_ = 0;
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
