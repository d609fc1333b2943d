#include "kernels/ops/profiler.h"

#include <algorithm>
#include <chrono>

namespace lockstep {
namespace {

constexpr int64_t kWarmUpSteps = 2;

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

/// One product of each query with the keys that it sees.
int64_t score_flops(const Tensor& q, const AttentionShape& shape) {
  return q.size() * (2 * shape.first_position + q.rows / shape.sequences + 1);
}

}  // namespace

int64_t flops_of(const Op& op) {
  if (const auto* product = std::get_if<Product>(&op.kind)) return 2 * product->out.size() * product->a.columns;
  if (const auto* forward = std::get_if<Attention>(&op.kind)) return 2 * score_flops(forward->q, forward->shape);
  if (const auto* back = std::get_if<AttentionBackward>(&op.kind)) return 4 * score_flops(back->q, back->shape);
  return 0;
}

void Profiler::announce(int64_t step, std::span<const Seat> group) {
  inner().announce(step, group);
  is_in_step_ = step >= 0;
  if (!is_in_step_ || step == std::exchange(step_, step)) return;
  if (!is_warm_ && steps_ == kWarmUpSteps) {
    is_warm_ = true;
    steps_ = 0;
    times_.clear();
  }
  if (steps_++ == 0) first_ = last_ = now();
}

void Profiler::run(const Op& op) {
  const double start = now();
  inner().run(op);
  if (!is_in_step_) return;
  if (gpu_stream() != nullptr) read_values<std::byte>(op.outputs().front().row_range(0, 1).column_range(0, 1));
  last_ = now();
  OpTime& time = times_[op.address.text()];
  ++time.calls;
  time.seconds += last_ - start;
  time.flops += static_cast<double>(flops_of(op));
}

std::vector<OpTime> Profiler::times() const {
  std::map<std::string, OpTime> merged;
  for (const auto& [address, time] : times_) {
    OpTime& sum = merged[Address(address).in_any_layer()];
    sum = {Address(address).in_any_layer(), sum.calls + time.calls, sum.seconds + time.seconds, sum.flops + time.flops};
  }
  std::vector<OpTime> sorted;
  sorted.reserve(merged.size());
  for (const auto& [address, time] : merged) sorted.push_back(time);
  std::ranges::stable_sort(sorted, std::greater(), &OpTime::seconds);
  return sorted;
}

}  // namespace lockstep
