// The calls that nvcc's own code makes to register and launch kernels.
#include "tests/cuda/emulator/kernels.h"

#include <elf.h>

#include <cstring>

#include "tests/cuda/emulator/emulator.h"

namespace emulator {
namespace {

constexpr int kPlainSharedBytes = 48 << 10;
/// Of sm_89, which offers least.
constexpr int kMostSharedBytes = 99 << 10;

template <class T>
T read_at(const char* bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes + offset, sizeof value);
  return value;
}

struct Module {
  /// A fat binary is a header and then entries, each a header and a payload.
  explicit Module(const char* fat) {
    constexpr uint16_t kPtx = 1;
    const char* entry = fat + read_at<uint16_t>(fat, 6);
    for (const char* end = entry + read_at<uint64_t>(fat, 8); entry < end;) {
      const char* payload = entry + read_at<uint32_t>(entry, 4);
      const auto size = read_at<uint64_t>(entry, 8);
      if (read_at<uint16_t>(entry, 0) == kPtx) {
        ptx = {payload, strnlen(payload, size)};
      } else if (read_at<uint32_t>(entry, 28) == 90) {
        hopper_code = payload;
      }
      entry = payload + size;
    }
  }

  std::string_view ptx;
  const char* hopper_code = nullptr;
  std::map<std::string, std::string_view> kernels;
};

struct Function {
  Module* module = nullptr;
  std::string name;
  std::optional<ptx::Kernel> kernel{};
  int allowed_shared_bytes = kPlainSharedBytes;
};

struct Configuration {
  dim3 grid, block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

struct Registry {
  std::vector<Module*> modules;
  /// By the address of the host's stub.
  std::map<const void*, Function> functions;
  Configuration pushed;
  std::set<const ptx::Kernel*> launched;
};

/// Never destroyed, since modules unregister at exit.
Registry& registry() {
  static auto* one = new Registry;
  return *one;
}

const ptx::Kernel& parsed(Function& function) {
  Module& module = *function.module;
  if (module.kernels.empty()) module.kernels = ptx::split_module(module.ptx);
  insist(module.kernels.contains(function.name), "each object carries its PTX, uncompressed");
  if (!function.kernel) function.kernel = ptx::parse_kernel(module.kernels.at(function.name));
  return *function.kernel;
}

ptx::Hardware present_hardware() {
  return {.allocation_at = allocation_at,
          .blocks = block_rules(),
          .descending = settings().descending,
          .shuffle_error = is_this_gpu_in(settings().broken) ? 1U << 12 : 0,
          .mma_error = is_this_gpu_in(settings().bad_mma) ? 1U << 20 : 0,
          .dropped_barrier = settings().dropped_barrier};
}

}  // namespace

std::vector<std::string_view> shipped_ptx() {
  std::vector<std::string_view> texts;
  for (const Module* module : registry().modules) texts.push_back(module->ptx);  // NOLINT(performance-*)
  return texts;
}

std::set<const ptx::Kernel*>& launched_kernels() { return registry().launched; }

int registers_of(const ptx::Kernel& kernel) {
  constexpr uint8_t kRegisterCount = 0x2f, kHasPayload = 4;
  const char* elf = nullptr;
  for (const auto& [stub, function] : registry().functions) {
    if (function.name == kernel.name) elf = function.module->hopper_code;
  }
  insist(elf != nullptr, "the build has code for sm_90");
  const auto header = read_at<Elf64_Ehdr>(elf, 0);
  const auto section = [&](size_t i) { return read_at<Elf64_Shdr>(elf, header.e_shoff + i * header.e_shentsize); };
  for (size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr info = section(i);
    if (std::strcmp(elf + section(header.e_shstrndx).sh_offset + info.sh_name, ".nv.info") != 0) continue;
    const Elf64_Shdr symbols = section(info.sh_link);
    // Each attribute is a format, a kind and a size or value. This kind has a symbol and a count.
    for (size_t at = info.sh_offset; at < info.sh_offset + info.sh_size;
         at += 4 + (elf[at] == kHasPayload ? read_at<uint16_t>(elf, at + 2) : 0)) {
      if (elf[at + 1] != kRegisterCount) continue;
      const auto symbol =
          read_at<Elf64_Sym>(elf, symbols.sh_offset + read_at<uint32_t>(elf, at + 4) * sizeof(Elf64_Sym));
      if (kernel.name == elf + section(symbols.sh_link).sh_offset + symbol.st_name)
        return read_at<int32_t>(elf, at + 8);
    }
  }
  throw ptx::Violation("the code for sm_90 has no register count for " + kernel.name);
}

}  // namespace emulator

using namespace emulator;

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  return reinterpret_cast<void**>(
      registry().modules.emplace_back(new Module(read_at<const char*>(static_cast<const char*>(wrapper), 8))));
}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
char __cudaInitModule(void**) { return 1; }

void __cudaRegisterFunction(void** module, const char* stub, char*, const char* name, int, uint3*, uint3*, dim3*, dim3*,
                            int*) {
  registry().functions[stub] = {reinterpret_cast<Module*>(module), name};
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, CUstream_st* stream) {
  registry().pushed = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream) {
  const Configuration& pushed = registry().pushed;
  *grid = pushed.grid;
  *block = pushed.block;
  *shared_bytes = pushed.shared_bytes;
  *static_cast<cudaStream_t*>(stream) = pushed.stream;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attr, int value) {
  if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize || value > kMostSharedBytes) return cudaErrorInvalidValue;
  registry().functions.at(func).allowed_shared_bytes = value;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args, size_t sharedMem,
                             cudaStream_t stream) {
  Function& function = registry().functions.at(func);
  const ptx::Kernel& kernel = parsed(function);
  const auto* parameters = static_cast<const std::byte*>(args[0]);
  const ptx::Launch launch{&kernel,
                           {parameters, parameters + kernel.parameter_bytes},
                           gridDim.x,
                           static_cast<int>(blockDim.x),
                           static_cast<int>(sharedMem)};
  insist(gridDim.x >= 1 && gridDim.x <= 0x7fffffff && gridDim.y * gridDim.z == 1, "a grid has 1 to 2^31 - 1 blocks");
  insist(launch.threads <= kernel.most_threads && launch.threads % ptx::kWarp == 0 && blockDim.y * blockDim.z == 1,
         "a block has whole warps, and no more than the kernel was compiled for");
  insist(launch.shared_bytes <= function.allowed_shared_bytes, "a kernel asks before it takes much shared memory");
  insist(kernel.parameter_bytes <= 4096, "a kernel's parameters fit in 4 KiB");
  launched_kernels().insert(&kernel);
  enqueue(stream, [launch] {
    try {
      if (settings().recorder != nullptr) {
        settings().recorder->launched(launch, present_hardware());
      } else if (failure().error == cudaSuccess) {
        run(launch, present_hardware());
      }
    } catch (const ptx::Violation& violation) {
      failure() = {cudaErrorLaunchFailure, violation.what()};
    }
    return true;
  });
  return cudaSuccess;
}

// CUDA 13's way to the same.
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(stub));
  return cudaSuccess;
}
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

}  // extern "C"
