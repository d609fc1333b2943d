// A step as a value, and what runs it.
#pragma once

#include "kernels/collectives/group.h"
#include "trainer/schedule/instruments.h"

namespace lockstep {

/// Each is the function of Group with that name. Under sharded weights `start_sum` and `finish_sums` are among the
/// holders of one shard, and the others among the ranks that share one state.
struct Collective {
  enum class Kind : uint8_t {
    start_sum,
    finish_sums,
    sum_shards,
    gather_shards,
    start_transfers,
    advance_transfers,
    finish_transfers,
    /// A sum to which each member brings only its own part, and zeros.
    join_parts,
  };

  Kind kind;
  Tensor values{};
  std::vector<Transfer> transfers{};
};

/// For each rank that shares this one's state, whether its microbatch of a round is summed.
using Senders = std::vector<bool>;

struct Item {
  std::variant<Op, Collective> work;
  /// It is left out unless this rank is among the round's senders.
  std::optional<int> sender{};
};

struct Items : std::vector<Item> {
  void add(const std::vector<Op>& ops) {
    for (const Op& op : ops) push_back({op});
  }
  void add(Collective::Kind kind, const Tensor& values = {}) { push_back({Collective{kind, values}}); }
};

/// In the order of a step. Nothing in it reads from the device.
struct StepSchedule {
  /// Run for each task, each op with those of its instruments that are wanted.
  std::span<const Op> microbatch;
  std::span<const std::vector<Instrument>> instruments{};
  /// If weights are gathered: what comes before each of those ops and after the last, also for a rank with no task.
  std::span<const Items> moves{};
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

/// Runs an op in the back end's place, to look at it on the way.
using OpRunner = std::function<void(const Op&)>;

/// Runs one attempt at a step, or its update.
class Executor {
 public:
  using Carrier = std::function<void(const Collective&, const Senders&)>;

  Executor(const StepSchedule& schedule, Backend& backend, Carrier carry)
      : schedule_(schedule), backend_(backend), carry_(std::move(carry)) {}

  /// After the last one that is summed, each bucket of the sum starts as soon as it is complete.
  template <class IsWanted>
  void run_microbatch(const IsWanted& is_wanted, bool is_last, const Senders& senders) {
    run_round(senders, [&](size_t position) {
      const std::vector<Instrument>& instruments = schedule_.instruments[position];
      for (const Instrument& instrument : instruments) {
        if (is_wanted(instrument)) backend_.run_all(instrument.before);
      }
      const Op& op = schedule_.microbatch[position];
      const bool is_sampled =
          !instruments.empty() && instruments[0].kind == Instrument::Kind::sample && is_wanted(instruments[0]);
      is_sampled ? backend_.run_pair(op, instruments[0].after[0]) : backend_.run(op);
      for (const Instrument& instrument : std::span(instruments).subspan(is_sampled ? 1 : 0)) {
        if (is_wanted(instrument)) backend_.run_all(instrument.after);
      }
      while (is_last && reduced_ < schedule_.ready_after.size() && schedule_.ready_after[reduced_] <= position + 1)
        run(std::span(schedule_.reduce).subspan(reduced_++, 1));
    });
  }
  /// With no instruments. Without `runner` this rank computes nothing, and only serves the others.
  void run_through(const OpRunner& runner, const Senders& senders = {}) {
    run_round(senders, [&](size_t position) {
      if (runner) runner(schedule_.microbatch[position]);
    });
  }
  void finish_reduce() { run(std::span(schedule_.reduce).subspan(reduced_)); }

  void run(std::span<const Item> items, const Senders& senders = {}) {
    for (const auto& [work, sender] : items) {
      if (sender && (senders.empty() || !senders[*sender])) continue;
      const auto* op = std::get_if<Op>(&work);
      op != nullptr ? backend_.run(*op) : carry_(std::get<Collective>(work), senders);
    }
  }

 private:
  template <class Compute>
  void run_round(const Senders& senders, const Compute& compute) {
    const bool has_moves = !schedule_.moves.empty();
    for (size_t position = 0; position < schedule_.microbatch.size(); ++position) {
      if (has_moves) run(schedule_.moves[position], senders);
      compute(position);
      if (has_moves) carry_({Collective::Kind::advance_transfers}, senders);
    }
    if (has_moves) run(schedule_.moves.back(), senders);
  }

  const StepSchedule& schedule_;
  Backend& backend_;
  Carrier carry_;
  size_t reduced_ = 0;
};

}  // namespace lockstep
