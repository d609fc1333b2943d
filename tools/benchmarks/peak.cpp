// This file alone is compiled with contraction, so that x * y + z is one instruction.
#include "tools/benchmarks/peak.h"

#include <algorithm>
#include <future>
#include <vector>

#include "kernels/cpu/cpu.h"
#include "kernels/support/console.h"

namespace lockstep {
namespace {

constexpr double kSeconds = 1;
constexpr int kTurns = 1 << 18;
/// Enough to fill every pipeline, and few enough for 16 registers.
constexpr int kChains = 14;

using Floats4 = float __attribute__((vector_size(16)));
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));

/// Returns the FLOPs done.
template <class Vector>
[[gnu::always_inline]] inline double spin() {
  volatile float opaque = 0.5F;
  const Vector factor = Vector{} + opaque;
  Vector sums[kChains];
  for (Vector& sum : sums) sum = Vector{} + opaque;
  for (int turn = 0; turn < kTurns; ++turn) {
#pragma GCC unroll 16
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  for (const Vector& sum : sums) opaque = sum[0];
  return 2.0 * kTurns * kChains * sizeof(Vector) / sizeof(float);
}

#if defined(__x86_64__)
[[gnu::target("avx512f")]] double spin_avx512() { return spin<Floats16>(); }
[[gnu::target("avx2,fma")]] double spin_avx2() { return spin<Floats8>(); }
#endif

double spin_widest([[maybe_unused]] const std::string& kernels) {
#if defined(__x86_64__)
  if (kernels == "avx512") return spin_avx512();
  if (kernels == "avx2") return spin_avx2();
#endif
  return spin<Floats4>();
}

}  // namespace

double peak_gflops(int threads) {
  const auto measure = [kernels = cpu_kernel_sets().front()] {
    const Stopwatch watch;
    double flops = 0;
    while (watch.seconds() < kSeconds) flops += spin_widest(kernels);
    return flops / watch.seconds() / 1e9;
  };
  std::vector<std::future<double>> each(threads);
  std::ranges::generate(each, [&] { return std::async(std::launch::async, measure); });
  double total = 0;
  for (auto& one : each) total += one.get();
  return total;
}

}  // namespace lockstep
