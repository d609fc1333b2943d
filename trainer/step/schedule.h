// The part of a step that differs from one partition to another, as a value, and what runs it.
#pragma once

#include "kernels/collectives/group.h"

namespace lockstep {

/// Each is the function of Group with that name.
struct Collective {
  enum class Kind : uint8_t { start_sum, finish_sums, sum_shards, gather_shards };

  Kind kind;
  Tensor values{};
};

using Item = std::variant<Op, Collective>;

struct StepSchedule {
  /// Sums the accumulators, checks the sum, and takes its norm.
  std::vector<Item> reduce;
  /// For the first items of `reduce`, which overlap the backward pass: after how many ops of this rank's last
  /// microbatch each may run.
  std::vector<size_t> ready_after;

  void add(const std::vector<Op>& ops) { reduce.insert(reduce.end(), ops.begin(), ops.end()); }
  void add(Collective::Kind kind, const Tensor& values = {}) { reduce.emplace_back(Collective{kind, values}); }
};

/// Runs one schedule's items, each once and in order.
class Executor {
 public:
  Executor(const StepSchedule& schedule, Backend& backend, Group& group)
      : schedule_(schedule), backend_(backend), group_(group) {}

  void run_ready(size_t ops_done) {
    while (next_ < schedule_.ready_after.size() && schedule_.ready_after[next_] <= ops_done) run_next();
  }
  void run_rest() {
    while (next_ < schedule_.reduce.size()) run_next();
  }

 private:
  void run_next() {
    const Item& item = schedule_.reduce[next_++];
    if (const auto* op = std::get_if<Op>(&item)) return backend_.run(*op);
    const auto& [kind, values] = std::get<Collective>(item);
    switch (kind) {
      case Collective::Kind::start_sum: return group_.start_sum(backend_, values);
      case Collective::Kind::finish_sums: return group_.finish_sums();
      case Collective::Kind::sum_shards: return group_.sum_shards(backend_, values);
      case Collective::Kind::gather_shards: return group_.gather_shards(backend_, values);
    }
  }

  const StepSchedule& schedule_;
  Backend& backend_;
  Group& group_;
  size_t next_ = 0;
};

}  // namespace lockstep
