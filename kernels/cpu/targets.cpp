// Compiles the kernels once for each instruction set. Highway includes this file again for each.
#include "kernels/cpu/targets.h"

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <limits>
#include <numeric>
#include <optional>

#include "kernels/devices/cores.h"
#include "kernels/math/scalar.h"
#include "kernels/math/tensor_core.h"
#include "kernels/numbers/digest.h"
#include "kernels/numbers/fixed_point.h"
#include "kernels/numbers/philox.h"
#include "kernels/numbers/portable.h"
#include "kernels/ops/backend.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/targets.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/targets.h>

// Only these fuse their multiply-adds and have a fixed vector size. The others would give other bits.
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || (HWY_TARGET == HWY_NEON && HWY_ARCH_ARM_A64)
HWY_BEFORE_NAMESPACE();
namespace lockstep::cpu::HWY_NAMESPACE {
namespace {

#include "kernels/cpu/lanes-inl.h"
#include "kernels/cpu/several-inl.h"
#define LOCKSTEP_LANEWISE HWY_INLINE
#include "kernels/math/lanewise-inl.h"

#include "kernels/cpu/rows-inl.h"
#include "kernels/cpu/tiles-inl.h"

#include "kernels/cpu/blocks-inl.h"
#include "kernels/cpu/dropout-inl.h"

#include "kernels/cpu/block_attention-inl.h"

#include "kernels/cpu/attention-inl.h"
#include "kernels/cpu/layers-inl.h"
#include "kernels/cpu/moments-inl.h"
#include "kernels/cpu/paged-inl.h"
#include "kernels/cpu/product-inl.h"
#include "kernels/cpu/sums-inl.h"

void run(const Op& op, Workers& workers) {
  workers.shared().reset();
  std::visit([&](const auto& kind) { execute(kind, workers); }, op.kind);
}

}  // namespace
}  // namespace lockstep::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace lockstep::cpu {

std::vector<Target> supported_targets() {
  std::vector<Target> targets;
  [[maybe_unused]] const int64_t supported = hwy::SupportedTargets();
#if HWY_TARGETS & HWY_AVX3
  if ((supported & HWY_AVX3) != 0) targets.push_back({"avx512", N_AVX3::run});
#endif
#if HWY_TARGETS & HWY_AVX2
  if ((supported & HWY_AVX2) != 0) targets.push_back({"avx2", N_AVX2::run});
#endif
#if (HWY_TARGETS & HWY_NEON) && HWY_ARCH_ARM_A64
  if ((supported & HWY_NEON) != 0) targets.push_back({"neon", N_NEON::run});
#endif
  return targets;
}

}  // namespace lockstep::cpu
#endif
