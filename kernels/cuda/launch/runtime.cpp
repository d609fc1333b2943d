#include "kernels/cuda/launch/runtime.h"

#include <dlfcn.h>

#include <thread>

#include "kernels/support/console.h"

namespace lockstep::gpu {

std::string whereabouts() {
  const Seat& seat = gpu_user().seat;
  if (seat.device.name.empty()) return "this GPU";
  return fmt::format("{}, rank {}", seat.device.hardware.empty() ? seat.device.host() : describe(seat.device),
                     seat.rank);
}

void give_up_gpu(std::string_view library, std::string_view doing, std::string_view error) {
  fail(Exit::failed, "{} failed on {}, at {}: {}", library, whereabouts(), doing, error);
}

void check(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  if (status == cudaErrorECCUncorrectable && gpu_user().on_uncorrectable)
    gpu_user().on_uncorrectable(fmt::format("CUDA reported an uncorrectable ECC error at {}", doing));
  give_up_gpu("CUDA", doing, cudaGetErrorString(status));
}

void wait_until(const std::function<bool()>& is_done, double timeout_seconds, std::string_view what) {
  constexpr double kSpinSeconds = 0.002;
  for (const Stopwatch watch; !is_done();) {
    if (watch.seconds() > timeout_seconds) {
      fail(Exit::failed, "{} did not finish within {} s (--timeout)", what, timeout_seconds);
    }
    if (watch.seconds() < kSpinSeconds) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  }
}

Stream::Stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  stream_.reset(stream, cudaStreamDestroy);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  event_.reset(event, cudaEventDestroy);
}

bool Stream::is_idle() const {
  const cudaError_t status = cudaStreamQuery(get());
  if (status != cudaErrorNotReady) check(status, "running a kernel");
  return status == cudaSuccess;
}

std::shared_ptr<CUevent_st> Stream::stamp() const {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDefault), "creating an event");
  std::shared_ptr<CUevent_st> owner(event, cudaEventDestroy);
  check(cudaEventRecord(event, get()), "recording an event");
  return owner;
}

void Stream::follow(cudaStream_t other) const {
  check(cudaEventRecord(event_.get(), other), "recording an event");
  check(cudaStreamWaitEvent(get(), event_.get(), 0), "waiting for an event");
}

namespace {

/// Freeing waits for the GPU, which after an error may be what has hung.
template <cudaError_t (*Free)(void*)>
void release(std::byte* memory) {
  if (std::uncaught_exceptions() == 0) Free(memory);
}

}  // namespace

Memory device_memory(int64_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, std::max<int64_t>(bytes, 1)), fmt::format("allocating {} MiB on the GPU", bytes >> 20));
  return {static_cast<std::byte*>(memory), release<cudaFree>};
}

Memory pinned_memory(int64_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "allocating pinned memory");
  return {static_cast<std::byte*>(memory), release<cudaFreeHost>};
}

Scratch Scratch::counting() {
  Scratch scratch;
  scratch.only_counts_ = true;
  return scratch;
}

uintptr_t Scratch::take(int64_t bytes) {
  if (used_ == slots_.size()) slots_.emplace_back();
  auto& [memory, size] = slots_[used_++];
  if (only_counts_) {
    size = std::max(size, bytes);
    return used_ << 48;
  }
  if (!memory || size < bytes) {
    memory.reset();
    memory = device_memory(size = bytes);
  }
  return reinterpret_cast<uintptr_t>(memory.get());
}

int64_t Scratch::bytes() const {
  int64_t bytes = 0;
  for (const auto& slot : slots_) bytes += slot.second;
  return bytes;
}

void* vendor_symbol(const char* library, const char* name) {
  if (void* linked = dlsym(RTLD_DEFAULT, name)) return linked;
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  void* found = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (found == nullptr)
    fail(Exit::failed, "cannot load {} from {} on {}: {}; check LD_LIBRARY_PATH", name, library, whereabouts(),
         dlerror());
  return found;
}

}  // namespace lockstep::gpu
