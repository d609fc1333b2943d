// The partitions that have a layer's weights only while it is computed: from the ranks that own their pieces, or from a
// checkpoint.
#include <algorithm>

#include "trainer/partition/partition.h"
#include "trainer/partition/sharded_update.h"
#include "trainer/partition/traffic.h"

namespace lockstep {
namespace {

class GatheredWeights : public Partition {
 public:
  using Partition::Partition;

  void count_traffic(Backend& from, const Moves& moves, const Senders& senders) override {
    traffic_.count(from, moves, senders, replica_.weights);
  }
  Replica measured() override {
    Replica now = replica_ - held_;
    return now += read_digests(results, ops_, ops_.digest);
  }

 protected:
  ShardSeat seat_ = ops_.sharding.seat();
  Traffic traffic_{seat_};
};

/// It computes microbatches, and can neither sum nor update.
class StreamedWeights : public GatheredWeights {
 public:
  using GatheredWeights::GatheredWeights;

  void restore(const StateSource& source) override { Partition::restore(source_ = source); }
  std::optional<StateSource> source() const override { return source_; }
  void begin_sum(int64_t) override { require(false, "a streamed state is not summed"); }

  std::optional<ShardedStep> take_traffic() override {
    const bool had_weights = std::exchange(traffic_, Traffic(seat_)).had_weights();
    ShardedStep own{1, {{.had_weights = had_weights}}};
    if (!had_weights) own.damaged = {{DamagedLink::kCheckpoint, rank_}};
    return own;
  }

 private:
  void carry(Group& group, const Collective& collective, const Senders&) override {
    rank_ = group.self().rank;
    for (const Transfer& transfer : collective.transfers) {
      const int64_t first = transfer.source.offset;
      for_chunks({first, transfer.source.size()}, [&](Span chunk) {
        values_.resize(chunk.count);
        source_.read(0, chunk, values_);
        backend_.write_rounded(transfer.destination.column_range(chunk.first - first, chunk.count), values_);
      });
    }
  }

  StateSource source_;
  std::vector<float> values_;
  int rank_ = 0;
};

class ShardedWeights : public GatheredWeights {
 public:
  using GatheredWeights::GatheredWeights;

  void join(Group& group) override {
    if (sharers_) return;
    sharers_ = group.split(seat_.group);
    peers_ = group.split(seat_.position);
  }

  std::vector<Senders> rounds(const Group&, const Assignment& assignment) const override {
    const std::vector<Seat>& seats = sharers_->seats();
    std::vector<Senders> rounds;
    std::vector<size_t> taken(seats.size());
    for (const Task& task : assignment) {
      const size_t member = std::ranges::lower_bound(seats, task.rank, {}, &Seat::rank) - seats.begin();
      if (member == seats.size() || seats[member].rank != task.rank) continue;
      if (taken[member] == rounds.size()) rounds.emplace_back(seats.size());
      rounds[taken[member]++][member] = task.summed;
    }
    return rounds;
  }

  void begin_sum(int64_t) override {
    backend_.run_all(ops_.clear);
    backend_.write_value(ops_.arrival_scalars,
                         MicrobatchScalars{.unscale = 1 / scalars.loss_scale, .contribution = Contribution::further});
  }
  Contribution contribution(bool) const override { return Contribution::none; }

  void measure_sum(Group& group, bool checked, RankRecord& own) override {
    Partition::measure_sum(group, checked, own);
    const auto squares = results.read_values<Tally>(ops_.squares_tallies);
    shard_ = {traffic_.arrived_checksum(), own.sent, own.received, own.sum, squares[0].checksum(),
              squares[1].checksum()};
    sum_ = own.sum;
    own.sent = traffic_.sent_checksum();
    add_received(add_up(results.read_values<Tally>(ops_.received_tallies)), *sharers_, own);
  }

  std::optional<ShardedStep> take_traffic() override {
    const Traffic traffic = std::exchange(traffic_, Traffic(seat_));
    shard_.had_weights = traffic.had_weights();
    return ShardedStep{
        ops_.sharding.shards, {std::exchange(shard_, {})}, traffic.find_damage(*sharers_, held_.weights)};
  }

  /// Where a shard has several holders, each does its update anyway, and the record shows whether they agree.
  OwnUpdate update(Group& group, const StepRecord& attempt, AttemptOptions::Shards check) override {
    using enum AttemptOptions::Shards;
    ShardedUpdate outcome{held_, {}, attempt.skipped && seat_.groups == 1 && !are_weights_in_step(group)};
    if (!attempt.skipped && (check == by_all || (check == twice && seat_.groups == 1))) {
      outcome = update_and_check_shards(backend_, ops_, group, attempt.step, check == by_all, held_.state + sum_);
    } else if (!attempt.skipped) {
      Executor runner = executor(group, in_turn_);
      runner.run(in_turn_.update);
      runner.run(in_turn_.publish);
      results.fetch(0);
      outcome.shard = read_digests(results, ops_, ops_.digest);
    }
    adopt(outcome.shard, *sharers_);
    const bool is_compared = attempt.skipped || check != unchecked || seat_.groups > 1;
    return {outcome.dissent += replica_,
            outcome.is_unsettled ? UpdateCheck::failed
            : is_compared        ? UpdateCheck::shards
                                 : UpdateCheck::none,
            held_};
  }

  /// The holders of a shard take turns to read it.
  bool restore_side_by_side(Group& group, const StateSource& source) override {
    scalars = source.scalars;
    DeferredFailure failure;
    Replica own;
    std::vector<float> values;
    int turn = 0;
    for (const StateView& piece : ops_.pieces) {
      for_state_chunks(piece.span, [&](int64_t part, Span chunk) {
        values.resize(chunk.count);
        turn = (turn + 1) % peers_->size();
        if (turn == peers_->index()) failure.run([&] { source.read(part, chunk, values); });
        peers_->broadcast(std::as_writable_bytes(std::span(values)), turn);
        own += store_values(backend_, ops_, part, chunk.first, values).held;
      });
    }
    adopt(own, *sharers_);
    Digest weights = replica_.weights;
    if (seat_.groups == 1 && ops_.inputs.weights.type != Type::fp32) {
      failure.run([&] { weights = round_next_shard(source); });
      weights = sharers_->total(weights);
    }
    return !group.any(Replica{replica_.state, weights} != group.share(replica_, 0) || static_cast<bool>(failure));
  }

  /// A shard that no sound rank has is left as it is, and must still add up with the others.
  bool repair(Group& group, int from, bool take, Digest state) override {
    const Replica right{state, group.share(replica_.weights, from)};
    scalars = group.share(scalars, from);
    const std::vector<int> takers = peers_->gather(take ? 1 : 0);
    const auto giver = static_cast<int>(std::ranges::find(takers, 0) - takers.begin());
    Bytes bytes;
    for (const Tensor& held : {ops_.held.master, ops_.held.m, ops_.held.v, ops_.held.working}) {
      if (giver == peers_->size() || std::ranges::max(takers) == 0) break;
      for_chunks({0, held.size()}, [&](Span chunk) {
        const Tensor some = held.column_range(chunk.first, chunk.count);
        bytes.resize(some.bytes());
        if (peers_->index() == giver) backend_.read(some, bytes);
        peers_->broadcast(bytes, giver);
        if (take) backend_.write(some, bytes);
      });
    }
    adopt(take_digests(backend_, ops_, ops_.digest), *sharers_);
    return !group.any(replica_ != right);
  }

  std::optional<StateSource> source() const override { return std::nullopt; }

  std::vector<Segment> givers(int holder, Span span) const override {
    const int shards = ops_.sharding.shards;
    std::vector<Segment> segments = ops_.map.within(span);
    for (Segment& segment : segments) segment.owner += shards * ShardSeat(holder, ops_.sharding.ranks, shards).group;
    return segments;
  }

 private:
  void carry(Group&, const Collective& collective, const Senders& senders) override {
    const bool is_sum =
        collective.kind == Collective::Kind::start_sum || collective.kind == Collective::Kind::finish_sums;
    if (!is_sum || seat_.groups > 1) Partition::carry(is_sum ? *peers_ : *sharers_, collective, senders);
  }

  /// A host that rounded its only copy of a shard wrongly would mislead every rank alike, so another rounds it too.
  Digest round_next_shard(const StateSource& source) const {
    Digest digest = 0;
    std::vector<float> values;
    for (const Span& span : ops_.map.of((seat_.position + 1) % seat_.members)) {
      for_chunks(span, [&](Span chunk) {
        values.resize(chunk.count);
        source.read(0, chunk, values);
        digest += digest_as_working(ops_.inputs.weights.type, chunk.first, values);
      });
    }
    return digest;
  }

  /// The ranks that hold one state between them, and those that hold the same shard as this one.
  std::unique_ptr<Group> sharers_, peers_;
  ShardRecord shard_;
  /// The digest of this rank's shard of the last sum.
  Digest sum_ = 0;
};

}  // namespace

std::unique_ptr<Partition> make_gathered_weights(Backend& backend, const StepOps& ops, std::span<const Op> microbatch) {
  if (ops.is_streamed()) return std::make_unique<StreamedWeights>(backend, ops, microbatch);
  return std::make_unique<ShardedWeights>(backend, ops, microbatch);
}

}  // namespace lockstep
