// A step as a value, and what runs it.
#pragma once

#include "kernels/collectives/group.h"
#include "trainer/step/instruments.h"

namespace lockstep {

/// Each is the function of Group with that name.
struct Collective {
  enum class Kind : uint8_t { start_sum, finish_sums, sum_shards, gather_shards };

  Kind kind;
  Tensor values{};
};

struct Items : std::vector<std::variant<Op, Collective>> {
  void add(const std::vector<Op>& ops) { insert(end(), ops.begin(), ops.end()); }
  void add(Collective::Kind kind, const Tensor& values = {}) { emplace_back(Collective{kind, values}); }
};

/// In the order of a step. Nothing in it reads from the device.
struct StepSchedule {
  /// Run for each task, each op with those of its instruments that are wanted.
  std::span<const Op> microbatch;
  std::span<const std::vector<Instrument>> instruments;
  /// Digests the state that they were computed from.
  Items measure{};
  /// Sums the accumulators, checks the sum, and takes its norm.
  Items reduce{};
  /// For the first items of `reduce`, which overlap the backward pass: after how many ops of this rank's last
  /// microbatch each may run.
  std::vector<size_t> ready_after{};
  Items update{};
  /// Gives every rank the new working weights, and digests the new state.
  Items publish{};
};

/// Runs one attempt at a step, or its update.
class Executor {
 public:
  Executor(const StepSchedule& schedule, Backend& backend, Group& group)
      : schedule_(schedule), backend_(backend), group_(group) {}

  /// After the last one that is summed, each bucket of the sum starts as soon as it is complete.
  void run_microbatch(const std::function<bool(const Instrument&)>& is_wanted, bool is_last) {
    for (size_t done = 0; done < schedule_.microbatch.size();) {
      const std::vector<Instrument>& instruments = schedule_.instruments[done];
      for (const Instrument& instrument : instruments) {
        if (is_wanted(instrument)) backend_.run_all(instrument.before);
      }
      const Op& op = schedule_.microbatch[done++];
      const bool is_sampled =
          !instruments.empty() && instruments[0].kind == Instrument::Kind::sample && is_wanted(instruments[0]);
      is_sampled ? backend_.run_pair(op, instruments[0].after[0]) : backend_.run(op);
      for (const Instrument& instrument : std::span(instruments).subspan(is_sampled ? 1 : 0)) {
        if (is_wanted(instrument)) backend_.run_all(instrument.after);
      }
      while (is_last && reduced_ < schedule_.ready_after.size() && schedule_.ready_after[reduced_] <= done)
        run(std::span(schedule_.reduce).subspan(reduced_++, 1));
    }
  }
  void finish_reduce() { run(std::span(schedule_.reduce).subspan(reduced_)); }

  void run(std::span<const Items::value_type> items) {
    for (const auto& item : items) std::visit([&](const auto& one) { run_one(one); }, item);
  }

 private:
  void run_one(const Op& op) { backend_.run(op); }
  void run_one(const Collective& collective) {
    switch (collective.kind) {
      case Collective::Kind::start_sum: return group_.start_sum(backend_, collective.values);
      case Collective::Kind::finish_sums: return group_.finish_sums();
      case Collective::Kind::sum_shards: return group_.sum_shards(backend_, collective.values);
      case Collective::Kind::gather_shards: return group_.gather_shards(backend_, collective.values);
    }
  }

  const StepSchedule& schedule_;
  Backend& backend_;
  Group& group_;
  size_t reduced_ = 0;
};

}  // namespace lockstep
