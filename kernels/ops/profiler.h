// A back end that times every op of another.
#pragma once

#include <unordered_map>

#include "kernels/ops/backend.h"

namespace lockstep {

/// Of products and attention, where a multiply-add is two and masked or recomputed scores are not counted. 0 for other
/// ops.
int64_t flops_of(const Op& op);

struct OpTime {
  /// Of any layer.
  std::string address;
  int64_t calls = 0;
  double seconds = 0;
  double flops = 0;
};

/// On a GPU it waits for each op, so that run is slower than one without it.
class Profiler : public WrappingBackend {
 public:
  using WrappingBackend::WrappingBackend;

  void run(const Op& op) override;
  /// Counts from the third step announced to the last, so that warming up is left out unless there is nothing else.
  void announce(int64_t step, std::span<const Seat> group) override;

  /// Slowest first.
  std::vector<OpTime> times() const;
  int64_t steps() const { return steps_; }
  /// From the first op counted to the last.
  double seconds() const { return last_ - first_; }

 private:
  std::unordered_map<std::string, OpTime> times_;
  int64_t step_ = -1;
  int64_t steps_ = 0;
  bool is_warm_ = false;
  bool is_in_step_ = false;
  double first_ = 0;
  double last_ = 0;
};

}  // namespace lockstep
