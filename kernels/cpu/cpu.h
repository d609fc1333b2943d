// The tuned CPU back end: Highway kernels, chosen at run time, on a pool of threads.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/numbers/digest.h"
#include "kernels/ops/backend.h"

namespace lockstep {

/// The kernel sets that this machine can run, fastest first: some of avx512, avx2 and neon, and always reference.
std::vector<std::string> cpu_kernel_sets();

/// `kernel_set` is one of `cpu_kernel_sets()`, or "auto" for the fastest.
std::unique_ptr<Backend> make_cpu_backend(const std::string& kernel_set, int threads, bool spins = true);

/// `digest_of` at the speed of the vector unit, for values that are in no back end.
Digest digest_on_host(std::span<const float> values, int64_t first_index);

}  // namespace lockstep
