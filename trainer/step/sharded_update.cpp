#include "trainer/step/sharded_update.h"

#include <algorithm>

#include "trainer/workload/vote.h"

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
        before_(read(own_, {})) {}

  /// Of what the others are given of this member's piece.
  Digest digest_inputs() const {
    const std::span values(reinterpret_cast<const float*>(before_.data()), before_.size() / sizeof(float));
    Digest digest = 0;
    for (int64_t part = 0; part < HostState::kParts; ++part)
      digest += digest_on_host(values.subspan(part * own_.span.count, own_.span.count),
                               part * ops_.layout.size() + own_.span.first);
    return digest;
  }

  void run(int64_t step, bool by_all, ShardedUpdate& outcome) {
    const auto turn = static_cast<int>(1 + step % (group_.size() - 1));
    const std::vector<Replica> owners = group_.gather(update(own_));
    const std::vector<Replica> seconds = check(turn);
    for (int owner = 0; owner < group_.size(); ++owner) {
      if (seconds[owner] == owners[owner] && !by_all) {
        outcome.shards[owner] += owners[owner];
      } else {
        settle(owner,
               owner == seat(0)       ? std::optional(owners[owner])
               : owner == seat(-turn) ? std::optional(seconds[owner])
                                      : std::nullopt,
               outcome);
      }
    }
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
    view.sum = ops_.accumulator.column_range(view.span.first, view.span.count);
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
    Bytes theirs = room_for(guest, {});
    group_.exchange(before_, seat(turn), theirs, seat(-turn));
    write(guest, {}, theirs);
    std::vector<Replica> results = group_.gather(update(guest));
    std::rotate(results.begin(), results.begin() + turn, results.end());
    return results;
  }

  /// Every member that has not `done` the owner's piece does it now, and an owner that is outvoted gets the result.
  void settle(int owner, const std::optional<Replica>& done, ShardedUpdate& outcome) const {
    const StateView guest = guest_view(group_.index() - owner);
    Bytes inputs = owner == seat(0) ? before_ : room_for(guest, {});
    group_.broadcast(inputs, owner);
    if (!done) write(guest, {}, inputs);
    const std::vector<Replica> results = group_.gather(done ? *done : update(guest));
    std::vector<Ballot> ballots;
    ballots.reserve(results.size());
    for (int member = 0; const Replica& result : results) ballots.push_back({member++, digest_of(result)});
    const std::optional<Digest> truth = majority(ballots, group_.size());
    // Between two, the run's own check of the replicas shows the tie.
    outcome.is_unsettled |= !truth && group_.size() > 2;
    int right = owner;
    if (truth && truth != ballots[owner].value) {
      right = std::ranges::min(group_.gather(!done && ballots[seat(0)].value == truth ? seat(0) : group_.size()));
      Bytes piece = right == seat(0) ? read(guest, guest.working) : room_for(guest, guest.working);
      group_.broadcast(piece, right);
      if (owner == seat(0)) write(own_, own_.working, piece);
    }
    outcome.shards[owner] += results[right];
    outcome.dissent += results[seat(0)] - results[right];
  }

  Backend& backend_;
  const StepOps& ops_;
  Group& group_;
  int64_t offset_;
  StateView own_;
  Bytes before_;
};

}  // namespace

ShardedUpdate update_and_check_shards(Backend& backend, const StepOps& ops, Group& group, int64_t step, bool by_all,
                                      Digest held) {
  ShardedUpdate outcome{std::vector<Replica>(group.size())};
  for (int64_t offset = 0; offset < ops.shard_size; offset += ops.guest.span.count) {
    Round round(backend, ops, group, offset);
    held -= round.digest_inputs();
    round.run(step, by_all, outcome);
  }
  // All who did a piece began from its owner's copy, which may have changed since it was last digested.
  outcome.is_unsettled |= std::ranges::max(group.gather(held)) != 0;
  return outcome;
}

}  // namespace lockstep
