#include "trainer/step/sharded_update.h"

#include <algorithm>

namespace lockstep {
namespace {

/// One piece of every shard. A turn gives each member the piece of the one that many seats before it.
class Round {
 public:
  Round(Backend& backend, const StepOps& ops, Group& group, int64_t offset)
      : backend_(backend),
        ops_(ops),
        group_(group),
        offset_(offset),
        own_(ops.held.within(piece_of(group.index()))),
        before_(read(own_, own_.sum)) {}

  void run(int64_t step, ShardedUpdate& outcome) {
    const int members = group_.size();
    const auto second = static_cast<int>(1 + step % (members - 1));
    const auto third = static_cast<int>(1 + (step + 1) % (members - 1));
    const std::vector<Replica> owners = group_.gather(update(own_));
    std::vector<Replica> accepted = owners;
    const std::vector<Replica> seconds = check(second);
    if (seconds != owners && members > 2) {
      const std::vector<Replica> thirds = check(third);
      for (int member = 0; member < members; ++member) {
        if (seconds[member] == owners[member] || thirds[member] == owners[member]) continue;
        outcome.is_unsettled |= seconds[member] != thirds[member];
        accepted[member] = thirds[member];
      }
      take_back(third, accepted[group_.index()] != owners[group_.index()]);
      outcome.dissent += thirds[seat(-third)] - accepted[seat(-third)];
    }
    outcome.dissent += owners[seat(0)] - accepted[seat(0)];
    outcome.dissent += seconds[seat(-second)] - accepted[seat(-second)];
    for (int member = 0; member < members; ++member) outcome.shards[member] += accepted[member];
  }

 private:
  int seat(int turn) const { return (group_.index() + turn + group_.size()) % group_.size(); }

  Span piece_of(int member) const {
    const Span shard = ops_.shard(member);
    return overlap(shard, {shard.first + offset_, ops_.guest.span.count});
  }

  StateView guest_view(int turn) const {
    StateView view = ops_.guest.within({0, piece_of(seat(-turn)).count});
    view.span = piece_of(seat(-turn));
    return view;
  }

  /// Calls `copy(tensor, bytes)` for the state's three parts and for `last`, which lie in turn in `bytes`.
  template <class Copy>
  static void for_each_tensor(const StateView& view, const Tensor& last, std::span<std::byte> bytes, const Copy& copy) {
    for (const Tensor& tensor : {view.master, view.m, view.v, last}) {
      const auto size = static_cast<size_t>(tensor.size() * size_of(tensor.type));
      if (size > 0) copy(tensor, bytes.first(size));
      bytes = bytes.subspan(size);
    }
  }
  static Bytes room_for(const StateView& view, const Tensor& last) {
    return Bytes(view.span.count * (HostState::kParts * size_of(Type::fp32) + size_of(last.type)));
  }
  Bytes read(const StateView& view, const Tensor& last) const {
    Bytes bytes = room_for(view, last);
    for_each_tensor(view, last, bytes, [&](const Tensor& t, std::span<std::byte> own) { backend_.read(t, own); });
    return bytes;
  }
  void write(const StateView& view, const Tensor& last, Bytes& bytes) const {
    for_each_tensor(view, last, bytes, [&](const Tensor& t, std::span<std::byte> own) { backend_.write(t, own); });
  }

  Replica update(const StateView& view) const {
    backend_.run_all(ops_.update_of(view));
    return take_digests(backend_, ops_, ops_.digest_of(view));
  }

  /// By the member whose piece it is.
  std::vector<Replica> check(int turn) const {
    const StateView guest = guest_view(turn);
    Bytes theirs = room_for(guest, guest.sum);
    group_.exchange(before_, seat(turn), theirs, seat(-turn));
    write(guest, guest.sum, theirs);
    std::vector<Replica> results = group_.gather(update(guest));
    std::rotate(results.begin(), results.begin() + turn, results.end());
    return results;
  }

  void take_back(int turn, bool is_outvoted) const {
    const StateView guest = guest_view(turn);
    Bytes right = room_for(own_, own_.working);
    group_.exchange(read(guest, guest.working), seat(-turn), right, seat(turn));
    if (is_outvoted) write(own_, own_.working, right);
  }

  Backend& backend_;
  const StepOps& ops_;
  Group& group_;
  int64_t offset_;
  StateView own_;
  Bytes before_;
};

}  // namespace

ShardedUpdate update_shards_twice(Backend& backend, const StepOps& ops, Group& group, int64_t step) {
  ShardedUpdate outcome{std::vector<Replica>(group.size())};
  for (int64_t offset = 0; offset < ops.shard_size; offset += ops.guest.span.count)
    Round(backend, ops, group, offset).run(step, outcome);
  return outcome;
}

}  // namespace lockstep
