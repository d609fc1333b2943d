#include "trainer/partition/sharded_update.h"

#include <algorithm>

#include "kernels/math/scalar.h"
#include "kernels/support/hash.h"
#include "trainer/workload/vote.h"

namespace lockstep {
namespace {

/// A piece of a shard on its way to another rank.
struct Parcel {
  Parcel() = default;
  /// With room for a view's values, and for `last`, which is its sum or its working weights.
  Parcel(const StateView& view, const Tensor& last) : state(HostState::kParts * view.span.count), more(last.bytes()) {}

  /// Calls `copy(tensor, bytes)` for each that has any.
  template <class Copy>
  void for_each_tensor(const StateView& view, const Tensor& last, const Copy& copy) {
    for (int64_t part = 0; part < HostState::kParts && view.span.count > 0; ++part)
      copy(view.part(part), std::as_writable_bytes(std::span(state).subspan(part * view.span.count, view.span.count)));
    if (!more.empty()) copy(last, more);
  }
  std::span<const int64_t> sum() const {
    return {reinterpret_cast<const int64_t*>(more.data()), more.size() / sizeof(int64_t)};
  }

  std::vector<float> state;
  Bytes more;
  /// What its owner's update came to.
  Replica result;
  auto fields() { return std::tie(state, more, result); }
};

/// One piece of every shard. A turn gives each member the piece of the one that many seats before it.
class Round {
 public:
  Round(Backend& backend, const StepOps& ops, Group& group, std::vector<Span> pieces, ShardedUpdate& outcome)
      : backend_(backend),
        ops_(ops),
        group_(group),
        pieces_(std::move(pieces)),
        outcome_(outcome),
        own_(ops.view_of(piece_at(position_of(group.index())))),
        before_(read(own_, own_.sum)) {}

  /// Of what the others are given of this member's piece.
  Digest digest_inputs() const {
    const auto [first, count] = own_.span;
    Digest digest = 0;
    for (int64_t part = 0; part < HostState::kParts; ++part)
      digest +=
          digest_on_host(std::span(before_.state).subspan(part * count, count), part * ops_.layout.size() + first);
    for (int64_t index = first; const int64_t value : before_.sum()) digest += digest_term(index++, value);
    return digest;
  }

  void run(int64_t step, bool by_all) {
    before_.result = update(own_);
    outcome_.shard += before_.result;
    if (by_all) {
      for (int position = 0; position < std::ssize(pieces_); ++position) settle(position, {});
      return;
    }
    const auto turn = static_cast<int>(1 + step % (group_.size() - 1));
    const int checked = position_of(seat(-turn));
    const StateView guest = guest_view(checked);
    Bytes bytes = sealed({guest, guest.sum});
    group_.exchange(sealed(before_), seat(turn), bytes, seat(-turn));
    Parcel theirs = unsealed(bytes, guest, guest.sum);
    const Replica second = update_guest(guest, theirs);
    if (!group_.any(second != theirs.result)) return;
    for (const int position : group_.gather(second != theirs.result ? checked : -1)) {
      if (position >= 0) settle(position, position == checked ? std::optional(second) : std::nullopt);
    }
  }

 private:
  int seat(int turn) const { return (group_.index() + turn + group_.size()) % group_.size(); }
  int position_of(int member) const { return ShardSeat(member, group_.size(), ops_.sharding.shards).position; }
  Span piece_at(int position) const { return position < std::ssize(pieces_) ? pieces_[position] : Span(); }

  StateView guest_view(int position) const {
    StateView view = ops_.guest.within({0, piece_at(position).count});
    view.span = piece_at(position);
    return view;
  }

  Parcel read(const StateView& view, const Tensor& last) const {
    Parcel parcel(view, last);
    parcel.for_each_tensor(view, last, [&](const Tensor& t, std::span<std::byte> own) { backend_.read(t, own); });
    return parcel;
  }
  void write(const StateView& view, const Tensor& last, Parcel& parcel) const {
    parcel.for_each_tensor(view, last, [&](const Tensor& t, std::span<std::byte> own) { backend_.write(t, own); });
  }

  static Bytes sealed(const Parcel& parcel) {
    const Bytes bytes = pack(parcel);
    return pack(bytes, hash_bytes(bytes, 0));
  }
  /// One that changed on its way must not count against the rank that then gets another result.
  Parcel unsealed(const Bytes& bytes, const StateView& view, const Tensor& last) const {
    const auto content = std::span(bytes).first(bytes.size() - sizeof(Digest)).subspan(sizeof(uint32_t));
    if (hash_bytes(content, 0) == unpack<Digest>(std::span(bytes).last(sizeof(Digest)))) return unpack<Parcel>(content);
    outcome_.is_unsettled = true;
    return {view, last};
  }
  /// Gives every member the parcel of member `from`, whose shape they know.
  Parcel shared(const Parcel& own, int from, const StateView& view, const Tensor& last) const {
    Bytes bytes = sealed(group_.index() == from ? own : Parcel(view, last));
    group_.broadcast(bytes, from);
    return unsealed(bytes, view, last);
  }

  Replica update(const StateView& view) const {
    backend_.run_all(ops_.update_of(view));
    return take_digests(backend_, ops_, ops_.digest_of({view}));
  }

  Replica update_guest(const StateView& guest, Parcel& inputs) const {
    write(guest, guest.sum, inputs);
    if (!inputs.more.empty()) check_squares(guest.span, inputs.sum());
    return update(guest);
  }

  /// Only its owner may have worked out what a shard of the sum adds to the norm.
  void check_squares(Span span, std::span<const int64_t> sum) const {
    for (int64_t first = 0; const double given : backend_.read_values<double>(ops_.squares_of(span))) {
      const auto square = [&](int64_t i) { return static_cast<double>(sum[i]) * static_cast<double>(sum[i]); };
      outcome_.is_unsettled |= given != scalar::block_sum<double>(first, std::min(kBlock, span.count - first), square);
      first += kBlock;
    }
  }

  /// Every member that has not `done` a piece does it now, and an owner that is outvoted gets the result.
  void settle(int position, std::optional<Replica> done) {
    const StateView guest = guest_view(position);
    if (guest.span.count == 0) return;
    const bool owns = position_of(group_.index()) == position;
    if (owns) done = before_.result;
    Parcel inputs = shared(before_, position, guest, guest.sum);
    // Those with a damaged parcel would all get the same wrong result.
    if (group_.any(outcome_.is_unsettled)) return;
    const std::vector<Replica> results = group_.gather(done ? *done : update_guest(guest, inputs));
    std::vector<Ballot> ballots;
    ballots.reserve(results.size());
    for (int member = 0; const Replica& result : results) ballots.push_back({member++, digest_of(result)});
    const std::optional<Digest> truth = majority(ballots, group_.size());
    // Between two, the run's own check of the replicas shows the tie.
    outcome_.is_unsettled |= !truth && group_.size() > 2;
    const bool is_right = !truth || ballots[seat(0)].value == truth;
    int right = truth ? std::ranges::find(ballots, *truth, &Ballot::value)->voter : position;
    if (group_.any(owns && !is_right)) {
      // An earlier dispute may have taken the room of what a member had done before.
      right = std::ranges::min(group_.gather(is_right && (owns || !done) ? seat(0) : group_.size()));
      const StateView& from = owns ? own_ : guest;
      Parcel piece = shared(right == seat(0) ? read(from, from.working) : Parcel(), right, guest, guest.working);
      if (owns && !is_right) write(own_, own_.working, piece);
      if (owns) outcome_.shard += results[right] - before_.result;
    }
    outcome_.dissent += results[seat(0)] - results[right];
  }

  Backend& backend_;
  const StepOps& ops_;
  Group& group_;
  /// By position. Some may be empty.
  std::vector<Span> pieces_;
  ShardedUpdate& outcome_;
  StateView own_;
  Parcel before_;
};

}  // namespace

ShardedUpdate update_and_check_shards(Backend& backend, const StepOps& ops, Group& group, int64_t step, bool by_all,
                                      Digest inputs) {
  const int shards = ops.sharding.shards;
  std::vector<std::vector<Span>> rounds;
  std::vector<size_t> taken(shards);
  for (const auto& [span, owner] : ops.map.within({0, ops.layout.size()})) {
    for (int64_t first = span.first; first < span.end(); first += ops.guest.span.count) {
      if (taken[owner] == rounds.size()) rounds.emplace_back(shards);
      rounds[taken[owner]++][owner] = overlap(span, {first, ops.guest.span.count});
    }
  }
  ShardedUpdate outcome;
  for (std::vector<Span>& pieces : rounds) {
    Round round(backend, ops, group, std::move(pieces), outcome);
    inputs -= round.digest_inputs();
    round.run(step, by_all);
  }
  // All who did a piece began from its owner's copy, which may have changed since it was last digested.
  const bool has_changed = group.total(inputs) != 0;
  outcome.is_unsettled = group.any(outcome.is_unsettled) || has_changed;
  return outcome;
}

}  // namespace lockstep
