// Stands in the place of the CUDA back end in a build without one.
#include "kernels/cuda/cuda.h"

namespace lockstep {

std::string cuda_build() { return ""; }

GpuSurvey survey_gpus() { return {{}, "this Lockstep was built without CUDA"}; }

std::string nccl_version() { refuse("{}", survey_gpus().problem); }

std::unique_ptr<Backend> make_cuda_backend(const Gpu&, double) { refuse("{}", survey_gpus().problem); }

std::unique_ptr<Group> with_nccl(std::unique_ptr<Group>, double, bool) { refuse("{}", survey_gpus().problem); }

}  // namespace lockstep
