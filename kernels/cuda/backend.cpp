// The CUDA back end: all ops in order on one stream. The state stays on the GPU, and only reading waits.
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <array>

#include "kernels/cuda/cuda.h"
#include "kernels/cuda/launch/watchdog.h"
#include "kernels/cuda/products/tensor_cores.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

using gpu::check;

constexpr int64_t kStagingBytes = 8 << 20;
constexpr int64_t kArrivalBytes = gpu::Queue::kArrivalWords * sizeof(uint32_t);

cudaDeviceProp properties_of(int ordinal) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal), "reading a GPU's properties");
  return properties;
}

std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU-";
  for (int i = 0; i < 16; ++i)
    text += fmt::format("{}{:02x}", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", static_cast<uint8_t>(uuid.bytes[i]));
  return text;
}

/// Shows an op's address in Nsight. It costs nothing without a profiler.
struct NamedRange {
  explicit NamedRange(const std::string& name) { nvtxRangePushA(name.c_str()); }
  NamedRange(const NamedRange&) = delete;
  NamedRange& operator=(const NamedRange&) = delete;
  ~NamedRange() { nvtxRangePop(); }
};

class CudaBackend : public Backend {
 public:
  CudaBackend(const Gpu& gpu, double timeout_seconds)
      : properties_(properties_of(gpu.ordinal)),
        work_("the work on " + gpu::whereabouts()),
        timeout_seconds_(timeout_seconds),
        watchdog_(timeout_seconds, work_),
        staging_{gpu::pinned_memory(kStagingBytes), gpu::pinned_memory(kStagingBytes)} {
    queue_.stream = compute_.get();
    queue_.tensor_cores = &tensor_cores_;
    queue_.multiprocessors = properties_.multiProcessorCount;
    queue_.arrivals = reinterpret_cast<uintptr_t>(arrivals_.get());
    const gpu::Watchdog::Watch watch(watchdog_);
    queue_.fill(queue_.arrivals, 0, kArrivalBytes);
  }

  ~CudaBackend() override { watchdog_.start(); }

  std::string name() const override { return properties_.name; }
  void* gpu_stream() const override { return compute_.get(); }

  std::optional<int64_t> free_gpu_bytes() const override {
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "asking for the free memory");
    return narrow<int64_t>(free);
  }

  Memory allocate(int64_t bytes) override {
    const gpu::Watchdog::Watch watch(watchdog_);
    Memory memory = gpu::device_memory(bytes);
    queue_.fill(reinterpret_cast<uintptr_t>(memory.get()), 0, bytes);
    return memory;
  }

  void run(const Op& op) override {
    const gpu::Watchdog::Watch watch(watchdog_);
    const NamedRange range(op.address.text());
    queue_.scratch.reset();
    std::visit([&](const auto& kind) { gpu::execute(kind, queue_); }, op.kind);
  }

  void run_pair(const Op& first, const Op& second) override {
    const auto* accumulate = std::get_if<Accumulate>(&first.kind);
    const auto* sample = std::get_if<Map>(&second.kind);
    if (accumulate == nullptr || sample == nullptr || !gpu::can_ride(*sample, *accumulate))
      return Backend::run_pair(first, second);
    const gpu::Watchdog::Watch watch(watchdog_);
    const NamedRange range(first.address.text());
    queue_.scratch.reset();
    gpu::execute(*accumulate, queue_, *sample);
  }

  /// A copy from pageable memory has taken its source by the time that the call returns.
  void write(const Tensor& tensor, std::span<const std::byte> bytes) override {
    const gpu::Watchdog::Watch watch(watchdog_);
    const int64_t row_bytes = checked_row_bytes(tensor, bytes.size());
    check(tensor.is_dense()
              ? cudaMemcpyAsync(tensor.at(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice, compute_.get())
              : cudaMemcpy2DAsync(tensor.at(), tensor.row_stride * size_of(tensor.type), bytes.data(), row_bytes,
                                  row_bytes, tensor.rows, cudaMemcpyHostToDevice, compute_.get()),
          "copying to the GPU");
  }

  void read(const Tensor& tensor, std::span<std::byte> bytes) override {
    const gpu::Watchdog::Watch watch(watchdog_);
    const int64_t row_bytes = checked_row_bytes(tensor, bytes.size());
    copy_.follow(compute_.get());
    if (tensor.is_dense()) return stage(tensor.at(), bytes);
    // A copy to pageable memory blocks, so the deadline has to come first.
    wait_for_copies();
    check(cudaMemcpy2DAsync(bytes.data(), row_bytes, tensor.at(), tensor.row_stride * size_of(tensor.type), row_bytes,
                            tensor.rows, cudaMemcpyDeviceToHost, copy_.get()),
          "copying from the GPU");
    wait_for_copies();
  }

  std::function<double()> timed(const std::function<void()>& enqueue) override {
    const auto before = compute_.stamp();
    enqueue();
    return [before, after = compute_.stamp()] {
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, before.get(), after.get()), "reading the GPU's clock");
      return milliseconds / 1e3;
    };
  }

  std::string tensor_core_class() const override {
    return fmt::format("sm_{}{}, {} SMs, {}", properties_.major, properties_.minor, properties_.multiProcessorCount,
                       gpu::TensorCores::library_class());
  }

  Algorithms pin_algorithms(const std::vector<Op>& ops, const Algorithms& known) override {
    tensor_cores_.adopt(known);
    rehearse(ops);
    return tensor_cores_.used();
  }

  int64_t scratch_bytes(const std::vector<Op>& ops) override {
    const bool uses_library = std::ranges::any_of(ops, [](const Op& op) { return op.math() != Math::portable; });
    return rehearse(ops) + (uses_library ? gpu::TensorCores::kWorkspaceBytes : 0);
  }

  ProbedProducts prepare(const std::vector<Op>& ops) override {
    if (std::ranges::none_of(ops, [](const Op& op) { return is_block_math(op.math()); })) return {};
    // Where no algorithm passes, a product is planned anew, and may then need another shape.
    do {
      rehearse(ops);
    } while (tensor_cores_.probe(*this, queue_));
    return tensor_cores_.probed();
  }

  void intercept_launches(const LaunchInterceptor* interceptor) override { queue_.interceptor = interceptor; }

 private:
  /// Goes through `ops` without running them, and returns the scratch memory that they would take.
  int64_t rehearse(const std::vector<Op>& ops) {
    tensor_cores_.forget_noted();
    gpu::Queue dry = queue_.dry();
    for (const Op& op : ops) {
      dry.scratch.reset();
      std::visit([&](const auto& kind) { gpu::execute(kind, dry); }, op.kind);
    }
    return dry.scratch.bytes();
  }

  static int64_t checked_row_bytes(const Tensor& tensor, size_t bytes) {
    require(tensor.column_stride == 1 && std::cmp_equal(bytes, tensor.size() * size_of(tensor.type)),
            "a copy covers contiguous rows");
    return tensor.columns * size_of(tensor.type);
  }

  void wait_for_copies() const {
    gpu::wait_until([&] { return copy_.is_idle(); }, timeout_seconds_, work_);
  }

  /// Through two pinned buffers: the GPU fills one while the host empties the other.
  void stage(const std::byte* from, std::span<std::byte> to) const {
    const auto size_at = [&](int64_t piece) { return std::min(kStagingBytes, std::ssize(to) - piece * kStagingBytes); };
    const int64_t pieces = divide_up(std::ssize(to), kStagingBytes);
    for (int64_t piece = 0; piece <= pieces; ++piece) {
      if (piece > 0) wait_for_copies();
      if (piece < pieces) {
        check(cudaMemcpyAsync(staging_[piece % 2].get(), from + piece * kStagingBytes, size_at(piece),
                              cudaMemcpyDeviceToHost, copy_.get()),
              "copying from the GPU");
      }
      if (piece > 0) std::memcpy(&to[(piece - 1) * kStagingBytes], staging_[(piece - 1) % 2].get(), size_at(piece - 1));
    }
  }

  cudaDeviceProp properties_;
  std::string work_;
  double timeout_seconds_;
  /// Before the handles, so that it outlives their release.
  gpu::Watchdog watchdog_;
  gpu::Stream compute_;
  gpu::Stream copy_;
  std::array<Memory, 2> staging_;
  Memory arrivals_ = gpu::device_memory(kArrivalBytes);
  gpu::TensorCores tensor_cores_;
  gpu::Queue queue_;
};

}  // namespace

std::string cuda_build() {
  return fmt::format("{}.{} for {}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, LOCKSTEP_CUDA_TARGETS);
}

GpuSurvey survey_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) return {{}, cudaGetErrorString(status)};
  GpuSurvey survey;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    std::array<char, 32> address{};
    check(cudaDeviceGetPCIBusId(address.data(), address.size(), ordinal), "reading a GPU's address");
    survey.gpus.push_back({ordinal, uuid_text(properties_of(ordinal).uuid), lower_case(address.data())});
  }
  return survey;
}

std::unique_ptr<Backend> make_cuda_backend(const Gpu& gpu, double timeout_seconds) {
  check(cudaSetDevice(gpu.ordinal), "opening " + gpu.uuid);
  return std::make_unique<CudaBackend>(gpu, timeout_seconds);
}

}  // namespace lockstep
