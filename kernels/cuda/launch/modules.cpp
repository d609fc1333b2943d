// Our kernels as PTX text, and launching a changed text in a kernel's place. The driver compiles it.
#include <cuda.h>

#include <cstring>

#include "kernels/cuda/launch/queue.h"
#include "kernels/support/file.h"

#define LOCKSTEP_DRIVER(name) LOCKSTEP_VENDOR("libcuda.so.1", name)

namespace lockstep::gpu {
namespace {

/// The program carries all its PTX, uncompressed.
const std::string& ptx_of(const std::string& name) {
  static std::map<std::string, std::string> known;
  if (known.contains(name)) return known[name];
  const Mapping program(File::open("/proc/self/exe"));
  const std::string_view all(reinterpret_cast<const char*>(program.bytes().data()), program.bytes().size());
  const std::string wanted = ".entry " + name + "(";
  const auto* found = static_cast<const char*>(memmem(all.data(), all.size(), wanted.data(), wanted.size()));
  require(found != nullptr, "the program has the PTX of each kernel");
  const size_t entry = found - all.data();
  const size_t start = all.rfind(".version", entry), end = all.find('\0', entry);
  const std::string_view module = all.substr(start, end - start);
  const std::string_view rest =
      module.substr(entry - start, module.find(".entry", entry - start + 1) - (entry - start));
  const std::string_view head = module.substr(0, module.rfind('\n', module.find(".entry")) + 1);
  return known[name] = fmt::format("{}.visible {}\n", head, rest.substr(0, rest.rfind('}') + 1));
}

void check_driver(CUresult status, std::string_view doing) {
  if (status != CUDA_SUCCESS) give_up_gpu("The CUDA driver", doing, fmt::format("error {}", static_cast<int>(status)));
}

CUfunction compiled(const std::string& module, const std::string& name) {
  constexpr size_t kMostModules = 256;
  static std::map<std::string, CUmodule> loaded;
  if (!loaded.contains(module)) {
    if (loaded.size() == kMostModules) {
      check(cudaDeviceSynchronize(), "running a kernel");
      for (const auto& [text, handle] : std::exchange(loaded, {})) LOCKSTEP_DRIVER(cuModuleUnload)(handle);
    }
    CUmodule handle = nullptr;
    check_driver(LOCKSTEP_DRIVER(cuModuleLoadData)(&handle, module.c_str()), "compiling rewritten PTX");
    loaded[module] = handle;
  }
  CUfunction function = nullptr;
  check_driver(LOCKSTEP_DRIVER(cuModuleGetFunction)(&function, loaded[module], name.c_str()), "finding a kernel");
  return function;
}

std::string name_of([[maybe_unused]] const void* stub) {
#if CUDART_VERSION >= 12030
  const char* name = nullptr;
  check(cudaFuncGetName(&name, stub), "naming a kernel");
  return name;
#else
  refuse("faults in GPU instructions need a build with CUDA 12.3 or later");
#endif
}

}  // namespace

void intercept(const Queue& queue, const void* stub, int64_t blocks, int threads, size_t shared_bytes,
               const void* parameter, const std::function<void()>& as_compiled) {
  const std::string name = name_of(stub);
  const auto run = [&](const std::string* module) {
    if (module == nullptr) return as_compiled();
    CUfunction function = compiled(*module, name);
    check_driver(LOCKSTEP_DRIVER(cuFuncSetAttribute)(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                     narrow<int>(shared_bytes)),
                 "asking for shared memory");
    void* argument = const_cast<void*>(parameter);
    check_driver(LOCKSTEP_DRIVER(cuLaunchKernel)(function, narrow<int>(blocks), 1, 1, threads, 1, 1, shared_bytes,
                                                 queue.stream, &argument, nullptr),
                 "launching a rewritten kernel");
  };
  (*queue.interceptor)({name, blocks, threads, [&]() -> const std::string& { return ptx_of(name); }, run});
}

}  // namespace lockstep::gpu
