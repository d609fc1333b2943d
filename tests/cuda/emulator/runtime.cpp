// The CUDA runtime: devices, memory that the host cannot touch, streams and events.
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <sstream>
#include <thread>
#include <vector>

#include "tests/cuda/emulator/emulator.h"

struct CUstream_st {
  std::deque<std::function<bool()>> queue;
  int64_t finished = 0;
  bool is_summing = false;
};

struct CUevent_st {
  std::shared_ptr<CUstream_st> stream;
  int64_t position = 0;
};

namespace emulator {
namespace {

constexpr int64_t kHeapBytes = int64_t{16} << 30;
constexpr int64_t kAlignment = 256;

struct Machine {
  std::byte* heap =
      static_cast<std::byte*>(mmap(nullptr, kHeapBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  /// Offsets and sizes. A guard zone of poison follows each.
  std::map<int64_t, int64_t> allocations;
  std::map<const std::byte*, std::vector<std::byte>> pinned;
  std::map<cudaStream_t, std::shared_ptr<CUstream_st>> streams;
  int depth = 0;
  int gpu = 0;
};

Machine& machine() {
  static auto* one = new Machine;
  return *one;
}

int64_t guarded(int64_t bytes) { return (bytes + 2 * kAlignment - 1) / kAlignment * kAlignment; }

/// While one lives, the device memory between two offsets is open.
class OnDevice {
 public:
  OnDevice(int64_t first, int64_t end) : first_(first / kPage * kPage), end_(end) {
    if (machine().depth++ == 0) protect(PROT_READ | PROT_WRITE);
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() {
    if (--machine().depth == 0) protect(PROT_NONE);
  }

 private:
  static constexpr int64_t kPage = 1 << 16;
  void protect(int access) const {
    insist(mprotect(machine().heap + first_, end_ - first_, access) == 0, "the emulator can protect its heap");
  }

  int64_t first_, end_;
};

/// Runs a stream up to `position`, or as far as it can. Returns whether it got there.
bool advance(CUstream_st& stream, int64_t position) {
  if (stream.queue.empty()) return true;
  const auto& allocations = machine().allocations;
  const OnDevice open(0, allocations.empty() ? 0 : allocations.rbegin()->first + guarded(allocations.rbegin()->second));
  for (; stream.finished < position && !stream.queue.empty(); ++stream.finished) {
    if (!stream.queue.front()()) return false;
    stream.queue.pop_front();
  }
  return true;
}

int64_t end_of(const CUstream_st& stream) { return stream.finished + std::ssize(stream.queue); }

void finish(CUstream_st& stream) {
  while (!advance(stream, end_of(stream))) std::this_thread::yield();
}

CUstream_st& known(cudaStream_t stream) {
  insist(machine().streams.contains(stream), "work goes to a stream that the program made, never to the default one");
  return *stream;
}

/// The physical numbers of the GPUs that CUDA_VISIBLE_DEVICES leaves.
std::vector<int> visible_gpus() {
  std::vector<int> gpus;
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  for (int gpu = 0; list == nullptr && gpu < settings().gpus; ++gpu) gpus.push_back(gpu);
  std::istringstream words(list != nullptr ? list : "");
  for (int gpu = 0; words >> gpu && gpu >= 0 && gpu < settings().gpus; words.ignore()) gpus.push_back(gpu);
  return gpus;
}

bool is_visible(int ordinal) { return ordinal >= 0 && ordinal < std::ssize(visible_gpus()); }

bool is_pinned(const void* address) {
  const auto after = machine().pinned.upper_bound(static_cast<const std::byte*>(address));
  return after != machine().pinned.begin() && address < std::prev(after)->first + std::prev(after)->second.size();
}

void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height) {
  for (size_t row = 0; row < height; ++row) {
    std::memcpy(static_cast<std::byte*>(to) + row * to_pitch, static_cast<const std::byte*>(from) + row * from_pitch,
                width);
  }
}

}  // namespace

Settings& settings() {
  static Settings current = [] {
    Settings s;
    const auto read = [](const std::string& name, auto& field) {
      if (const char* value = std::getenv(("LOCKSTEP_EMULATED_" + name).c_str())) field = std::atoi(value);
    };
    read("GPUS", s.gpus);
    read("DESCENDING", s.descending);
    read("LATE", s.late);
    read("SMS", s.multiprocessors);
    read("CUBLAS", s.cublas_version);
    read("HEURISTIC", s.heuristic);
    read("BROKEN", s.broken);
    read("HUNG", s.hung);
    read("STUCK", s.stuck);
    read("NO_WAITS", s.dropped_waits);
    return s;
  }();
  return current;
}

void insist(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "emulator: the program broke a rule: %s\n", rule);
  std::abort();
}

int current_gpu() { return machine().gpu; }

bool is_device_memory(const void* address, int64_t bytes) {
  const auto offset =
      static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(machine().heap));
  const auto after = machine().allocations.upper_bound(offset);
  return after != machine().allocations.begin() && offset + bytes <= std::prev(after)->first + std::prev(after)->second;
}

void enqueue(cudaStream_t stream, std::function<bool()> work) {
  while (settings().stuck) std::this_thread::sleep_for(std::chrono::seconds(1));
  known(stream).queue.push_back(std::move(work));
  if (settings().late == 0 || (settings().late == 2 && stream->is_summing)) advance(*stream, end_of(*stream));
}

void abandon(cudaStream_t stream) {
  if (machine().streams.contains(stream)) stream->queue.clear();
}

void mark_as_summing(cudaStream_t stream) { known(stream).is_summing = true; }

}  // namespace emulator

using namespace emulator;

cudaError_t cudaGetDeviceCount(int* count) {
  *count = static_cast<int>(visible_gpus().size());
  return settings().gpus == 0 ? cudaErrorInsufficientDriver : *count == 0 ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (!is_visible(device)) return cudaErrorInvalidDevice;
  machine().gpu = visible_gpus()[device];
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  if (!is_visible(device)) return cudaErrorInvalidDevice;
  *prop = {};
  std::snprintf(prop->name, sizeof prop->name, "emulated GPU");
  std::memset(prop->uuid.bytes, 0xe0 + visible_gpus()[device], sizeof prop->uuid.bytes);
  prop->major = 8;
  prop->multiProcessorCount = settings().multiprocessors;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char* pciBusId, int len, int device) {
  if (!is_visible(device) || len < 13) return cudaErrorInvalidValue;
  std::snprintf(pciBusId, len, "0000:%02X:00.0", 0x9a + visible_gpus()[device]);
  return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorInsufficientDriver) return "CUDA driver version is insufficient for CUDA runtime version";
  return error == cudaErrorMemoryAllocation ? "out of memory" : "invalid argument";
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = *total = kHeapBytes;
  for (const auto& [start, taken] : machine().allocations) *free -= guarded(taken);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  const auto bytes = static_cast<int64_t>(size);
  int64_t offset = 0;
  for (const auto& [start, taken] : machine().allocations) {
    if (start - offset >= guarded(bytes)) break;
    offset = start + guarded(taken);
  }
  if (offset + guarded(bytes) > kHeapBytes) return cudaErrorMemoryAllocation;
  machine().allocations[offset] = bytes;
  const OnDevice open(offset, offset + guarded(bytes));
  // Of a large allocation only the guard: each page that is touched makes every later opening slower.
  const int64_t skipped = bytes > (4 << 20) ? bytes : 0;
  std::memset(machine().heap + offset + skipped, kPoison, guarded(bytes) - skipped);
  *devPtr = machine().heap + offset;
  return cudaSuccess;
}

cudaError_t cudaFree(void* devPtr) {
  for (const auto& [handle, stream] : machine().streams) finish(*stream);
  const auto* start = static_cast<std::byte*>(devPtr);
  const auto allocation = machine().allocations.extract(start - machine().heap);
  insist(!allocation.empty(), "only allocated memory is freed");
  const OnDevice open(allocation.key(), allocation.key() + guarded(allocation.mapped()));
  insist(std::all_of(start + allocation.mapped(), start + guarded(allocation.mapped()),
                     [](std::byte b) { return b == std::byte{kPoison}; }),
         "nothing is written past the end of an allocation");
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** ptr, size_t size) {
  std::vector<std::byte> memory(size);
  const auto* start = static_cast<std::byte*>(*ptr = memory.data());
  machine().pinned[start] = std::move(memory);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* ptr) {
  for (const auto& [handle, stream] : machine().streams) finish(*stream);
  return machine().pinned.erase(static_cast<std::byte*>(ptr)) == 1 ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  if (count > 0 && !is_device_memory(devPtr, static_cast<int64_t>(count))) return cudaErrorInvalidValue;
  enqueue(stream, [=] { return std::memset(devPtr, value, count) != nullptr; });
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width, size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  const bool to_device = kind == cudaMemcpyHostToDevice;
  if (width > std::min(dpitch, spitch) || (!to_device && kind != cudaMemcpyDeviceToHost)) return cudaErrorInvalidValue;
  if (width == 0 || height == 0) return cudaSuccess;
  const auto extent = static_cast<int64_t>((height - 1) * (to_device ? dpitch : spitch) + width);
  const void* host = to_device ? src : dst;
  if (!is_device_memory(to_device ? dst : src, extent) || is_device_memory(host, 1)) return cudaErrorInvalidValue;
  // Pageable memory is taken at once on the way in, and waited for on the way out. Pinned memory is neither.
  std::shared_ptr<std::vector<std::byte>> taken;
  if (to_device && !is_pinned(host)) {
    taken = std::make_shared<std::vector<std::byte>>(width * height);
    copy_rows(taken->data(), width, src, spitch, width, height);
  }
  enqueue(stream, [=] {
    copy_rows(dst, dpitch, taken ? taken->data() : src, taken ? width : spitch, width, height);
    return true;
  });
  if (!to_device && !is_pinned(host)) finish(*stream);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(dst, count, src, count, count, 1, kind, stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned int flags) {
  if (flags != cudaStreamDefault && flags != cudaStreamNonBlocking) return cudaErrorInvalidValue;
  auto stream = std::make_shared<CUstream_st>();
  *pStream = stream.get();
  machine().streams[*pStream] = std::move(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  abandon(stream);
  return machine().streams.erase(stream) == 1 ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return advance(known(stream), end_of(*stream)) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned int) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  event->position = end_of(known(stream));
  event->stream = machine().streams[stream];
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int) {
  const int dropped = settings().dropped_waits;
  if (!event->stream || dropped == 1 || (dropped == 2 && known(stream).is_summing)) return cudaSuccess;
  enqueue(stream, [recorded = *event] { return advance(*recorded.stream, recorded.position); });
  return cudaSuccess;
}
