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

constexpr int64_t kAlignment = 256;

using ptx::kPoison;

void* reserve(int64_t bytes, int access) {
  void* memory = mmap(nullptr, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  insist(memory != MAP_FAILED, "the emulator can reserve its heap");
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return memory;
}

struct Machine {
  int64_t heap_bytes = int64_t{settings().memory_mib} << 20;
  std::byte* heap = static_cast<std::byte*>(reserve(heap_bytes, PROT_NONE));
  ptx::History* histories =
      static_cast<ptx::History*>(reserve(heap_bytes / 2 * sizeof(ptx::History), PROT_READ | PROT_WRITE));
  int64_t pieces_of_work = 0;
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
    // A recorder's heap is too large to close each time.
    if (access == PROT_NONE && settings().recorder != nullptr) return;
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
    read("MEMORY_MIB", s.memory_mib);
    read("AMPERE", s.ampere);
    read("NOVEL", s.novel);
    read("DISORDER", s.disorder);
    read("DISORDERED", s.disordered);
    read("BAD_MMA", s.bad_mma);
    read("ECC", s.ecc);
    read("CRASH", s.crash);
    read("AFTER", s.after);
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

Failure& failure() {
  static Failure one;
  return one;
}

int current_gpu() { return machine().gpu; }

bool is_this_gpu_in(int mask) { return (mask >> current_gpu() & 1) != 0; }

lockstep::BlockRules block_rules() {
  if (is_this_gpu_in(settings().novel)) return {16, 26, -134};
  return is_this_gpu_in(settings().ampere) ? lockstep::kAmpereBlocks : lockstep::kHopperBlocks;
}

ptx::Allocation allocation_at(uint64_t address) {
  if (!is_device_memory(reinterpret_cast<const void*>(address), 0)) return {};
  const auto heap = reinterpret_cast<uintptr_t>(machine().heap);
  const auto [offset, bytes] = *std::prev(machine().allocations.upper_bound(static_cast<int64_t>(address - heap)));
  return {heap + offset, heap + offset + bytes,
          settings().recorder == nullptr ? machine().histories + offset / 2 : nullptr};
}

bool is_device_memory(const void* address, int64_t bytes) {
  const auto offset =
      static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(machine().heap));
  const auto after = machine().allocations.upper_bound(offset);
  return after != machine().allocations.begin() && offset + bytes <= std::prev(after)->first + std::prev(after)->second;
}

void enqueue(cudaStream_t stream, std::function<bool()> work) {
  while (settings().stuck) std::this_thread::sleep_for(std::chrono::seconds(1));
  if (++machine().pieces_of_work > settings().after && is_this_gpu_in(settings().ecc | settings().crash)) {
    failure() = is_this_gpu_in(settings().ecc)
                    ? Failure{cudaErrorECCUncorrectable, "uncorrectable ECC error encountered"}
                    : Failure{cudaErrorLaunchFailure, "unspecified launch failure"};
  }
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
  const int gpu = visible_gpus()[device];
  const bool is_novel = (settings().novel >> gpu & 1) != 0, is_ampere = (settings().ampere >> gpu & 1) != 0;
  std::snprintf(prop->name, sizeof prop->name, "emulated %s", is_novel ? "novel GPU" : is_ampere ? "Ampere" : "Hopper");
  std::memset(prop->uuid.bytes, 0xe0 + gpu, sizeof prop->uuid.bytes);
  prop->major = is_novel ? 13 : is_ampere ? 8 : 9;
  prop->multiProcessorCount = settings().multiprocessors;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char* pciBusId, int len, int device) {
  if (!is_visible(device) || len < 13) return cudaErrorInvalidValue;
  std::snprintf(pciBusId, len, "0000:%02X:00.0", 0x9a + visible_gpus()[device]);
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return failure().error; }

const char* cudaGetErrorString(cudaError_t error) {
  if (error == failure().error) return failure().text.c_str();
  if (error == cudaErrorInsufficientDriver) return "CUDA driver version is insufficient for CUDA runtime version";
  return error == cudaErrorMemoryAllocation ? "out of memory" : "invalid argument";
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = *total = machine().heap_bytes;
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
  if (offset + guarded(bytes) > machine().heap_bytes) return cudaErrorMemoryAllocation;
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
  insist(
      settings().recorder != nullptr || std::all_of(start + allocation.mapped(), start + guarded(allocation.mapped()),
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
  if (settings().recorder != nullptr) settings().recorder->filled(static_cast<int64_t>(count));
  // A recorder's model may be larger than the host's memory.
  if (settings().recorder == nullptr || count <= 4 << 20)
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
  if (settings().recorder != nullptr) settings().recorder->copied(!to_device);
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
  const bool is_idle = advance(known(stream), end_of(*stream));
  return failure().error != cudaSuccess ? failure().error : is_idle ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaDeviceSynchronize() {
  for (const auto& [stream, owner] : machine().streams) {
    while (cudaStreamQuery(stream) == cudaErrorNotReady) std::this_thread::yield();
  }
  return failure().error;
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

/// A millisecond for each piece of work, which must have been done.
cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  *ms = static_cast<float>(end->position - start->position);
  return end->position <= end->stream->finished ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int) {
  const int dropped = settings().dropped_waits;
  if (!event->stream || dropped == 1 || (dropped == 2 && known(stream).is_summing)) return cudaSuccess;
  enqueue(stream, [recorded = *event] { return advance(*recorded.stream, recorded.position); });
  return cudaSuccess;
}
