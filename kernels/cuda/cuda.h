// The way into the CUDA back end. No vendor type passes through it. A build without CUDA sees no GPU.
#pragma once

#include "kernels/collectives/group.h"
#include "kernels/ops/backend.h"

namespace lockstep {

struct Gpu {
  int ordinal = 0;
  std::string uuid;
  std::string pci_address;
};

struct GpuSurvey {
  /// Those that this process may use, after CUDA_VISIBLE_DEVICES.
  std::vector<Gpu> gpus;
  /// Why CUDA gave none, unless it simply has none to give.
  std::string problem;
};

/// The CUDA version and architectures of this build, or nothing.
std::string cuda_build();
GpuSurvey survey_gpus();
/// Fails if the library cannot be loaded.
std::string nccl_version();

/// A wait for the GPU, or for a sum, fails after `timeout_seconds`.
std::unique_ptr<Backend> make_cuda_backend(const Gpu& gpu, double timeout_seconds);
/// `group`, with its sums over NCCL. Everything else still travels between the hosts. A group of one needs no NCCL,
/// and gets it only `even_alone`, for a test.
std::unique_ptr<Group> with_nccl(std::unique_ptr<Group> group, double timeout_seconds, bool even_alone = false);

}  // namespace lockstep
