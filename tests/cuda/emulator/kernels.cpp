// The calls that nvcc's own code makes to register and launch kernels.
#include "tests/cuda/emulator/kernels.h"

#include <cuda.h>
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
  /// One that the driver is given as text.
  explicit Module(std::string own) : text(std::move(own)), ptx(text) {}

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

  std::string text;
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
  // A fault may make threads race, as a GPU would let them.
  const bool is_rewritten = !function.module->text.empty();
  if (is_rewritten) launched_kernels().erase(&kernel);
  enqueue(stream, [launch, is_rewritten] {
    try {
      if (settings().recorder != nullptr) {
        settings().recorder->launched(launch, present_hardware());
      } else if (failure().error == cudaSuccess) {
        ptx::Hardware hardware = present_hardware();
        hardware.looks_for_races = !is_rewritten;
        run(launch, hardware);
      }
    } catch (const ptx::Violation& violation) {
      failure() = {cudaErrorLaunchFailure, violation.what()};
    }
    return true;
  });
  return cudaSuccess;
}

#if CUDART_VERSION >= 12030
cudaError_t cudaFuncGetName(const char** name, const void* func) {
  *name = registry().functions.at(func).name.c_str();
  return cudaSuccess;
}
#endif

// The driver's calls for PTX text. A module has one kernel, which has the module's handle.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  *module = reinterpret_cast<CUmodule>(new Module(std::string(static_cast<const char*>(image))));
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod) {
  registry().functions.erase(hmod);
  delete reinterpret_cast<Module*>(hmod);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* hfunc, CUmodule hmod, const char* name) {
  registry().functions.try_emplace(hmod, Function{reinterpret_cast<Module*>(hmod), name});
  *hfunc = reinterpret_cast<CUfunction>(hmod);
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
  insist(attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "only shared memory is asked for");
  return static_cast<CUresult>(cudaFuncSetAttribute(hfunc, cudaFuncAttributeMaxDynamicSharedMemorySize, value));
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ, unsigned blockDimX,
                        unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes, CUstream hStream,
                        void** kernelParams, void**) {
  return static_cast<CUresult>(cudaLaunchKernel(f, {gridDimX, gridDimY, gridDimZ}, {blockDimX, blockDimY, blockDimZ},
                                                kernelParams, sharedMemBytes, hStream));
}

// CUDA 13's way to cudaLaunchKernel.
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(stub));
  return cudaSuccess;
}
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

}  // extern "C"
