#include "trainer/step/partition.h"

#include <algorithm>

#include "trainer/step/sharded_update.h"

namespace lockstep {
namespace {

using enum Collective::Kind;

class Replicated : public Partition {
 public:
  using Partition::Partition;

  Replica measure() const override {
    const Replica held = take_digests(backend_, ops_, ops_.digest);
    return {state_digest(held.state, scalars), held.weights};
  }

  void update(Group& group, StepRecord& record, bool) override {
    for (size_t i = 0; i < ops_.update.size() && !record.skipped; ++i) backend_.run(ops_.update[i]);
    const std::vector<Replica> replicas = group.gather(replica_ = measure());
    for (int i = 0; i < group.size(); ++i) record.ranks[i].updated = replicas[i];
  }

  bool mend(Group& group, int from, bool take, Digest state) override {
    spread(group, from, group.share(scalars, from), take, [&](int64_t part, Span chunk, std::span<float> values) {
      backend_.read(ops_.held.within(chunk).part(part), std::as_writable_bytes(values));
    });
    return std::ranges::count(group.gather(replica_.state), state) == group.size();
  }

  void copy_values(HostState& state) const override {
    state.values.resize(HostState::kParts * ops_.layout.size());
    for (int64_t part = 0; part < HostState::kParts; ++part)
      backend_.read(ops_.held.part(part), std::as_writable_bytes(state.part(part)));
  }

  bool needs_every_member() const override { return false; }
  Span given_by(int member, int holder, Span span) const override { return member == holder ? span : Span(); }
  int main_giver(int holder, Span) const override { return holder; }
};

class ShardedOptimizer : public Partition {
 public:
  ShardedOptimizer(Backend& backend, const StepOps& ops) : Partition(backend, ops) {
    for (const Bucket& bucket : ops.buckets) to_shards_.add(bucket.send);
    to_shards_.add(sum_shards, ops.padded_accumulator);
    to_shards_.add(ops.receive_shard);
    to_shards_.add(gather_shards, ops.padded_squares);
    to_shards_.add(ops.norm);
  }

  const StepSchedule& schedule(const Group& group, bool checked) const override {
    return checked ? Partition::schedule(group, checked) : to_shards_;
  }

  /// A wrong element may have come from any rank on its way, so all get the totals, and a failure names no device.
  Tally received(Group& group, bool checked) const override {
    if (checked) return Partition::received(group, checked);
    return add_up(group.gather(
        ops_.receive_shard.empty() ? Tally() : backend_.read_values<Tally>(ops_.received_tallies.row_range(0, 1))[0]));
  }

  Replica measure() const override {
    const Replica held = take_digests(backend_, ops_, ops_.digest);
    return {replica_.state - held_.state + held.state, digest_weights(backend_, ops_)};
  }

  void update(Group& group, StepRecord& record, bool checked) override {
    const ShardedUpdate outcome = record.skipped ? ShardedUpdate{group.gather(held_)}
                                                 : update_shards(backend_, ops_, group, record.step, checked);
    group.gather_shards(backend_, ops_.padded_weights);
    for (const Op& op : ops_.gathered) backend_.run(op);
    adopt(record.shards = outcome.shards, group);

    const std::vector<Digest> gathered = group.gather(digest_weights(backend_, ops_));
    const std::vector<Replica> dissents = group.gather(outcome.dissent);
    for (int i = 0; i < group.size(); ++i) (record.ranks[i].updated = {replica_.state, gathered[i]}) += dissents[i];
    // Damage on the way spreads, and would outvote the one rank that still has its own shard right.
    const bool has_spread = std::ranges::count(gathered, replica_.weights) < group.size() - 1;
    record.update_check = outcome.is_unsettled || has_spread ? UpdateCheck::failed
                          : checked || record.skipped        ? UpdateCheck::shards
                                                             : UpdateCheck::none;
  }

  /// Only the working weights have a copy. All get them, and the shards must then add up to the state as they are.
  bool mend(Group& group, int from, bool, Digest state) override {
    const Digest weights = group.share(replica_.weights, from);
    Bytes bytes;
    for_state_chunks({0, ops_.layout.size()}, [&](int64_t part, Span chunk) {
      if (part > 0) return;
      const Tensor some = ops_.inputs.weights.column_range(chunk.first, chunk.count);
      bytes.resize(chunk.count * size_of(some.type));
      if (group.index() == from) backend_.read(some, bytes);
      group.broadcast(bytes, from);
      backend_.write(some, bytes);
    });
    adopt(group.gather(take_digests(backend_, ops_, ops_.digest)), group);
    return replica_ == Replica{state, weights};
  }

  void copy_values(HostState& state) const override {
    state.values = backend_.read_widened(ops_.inputs.weights);
    state.values.resize(HostState::kParts * ops_.layout.size());
  }

  bool needs_every_member() const override { return true; }
  Span given_by(int member, int, Span span) const override { return overlap(span, ops_.shard(member)); }
  int main_giver(int, Span span) const override {
    return static_cast<int>((span.first + span.count / 2) / ops_.shard_size);
  }

 private:
  void adopt(const std::vector<Replica>& shards, const Group& group) {
    held_ = shards[group.index()];
    replica_ = {state_digest(0, scalars), 0};
    for (const Replica& shard : shards) replica_ += shard;
  }

  StepSchedule to_shards_;
};

}  // namespace

Tally add_up(const std::vector<Tally>& tallies) {
  Tally total;
  Int128 checksum = 0;
  for (const Tally& tally : tallies) {
    total.digest += tally.digest;
    __builtin_add_overflow(checksum, tally.checksum(), &checksum);  // A faulty checker may give anything.
    total.squares += tally.squares;
    total.out_of_range |= tally.out_of_range;
  }
  total.set_checksum(checksum);
  return total;
}

std::unique_ptr<Partition> Partition::of(Backend& backend, const StepOps& ops) {
  if (ops.is_sharded()) return std::make_unique<ShardedOptimizer>(backend, ops);
  return std::make_unique<Replicated>(backend, ops);
}

Partition::Partition(Backend& backend, const StepOps& ops) : backend_(backend), ops_(ops) {
  for (const Bucket& bucket : ops.buckets) {
    for (StepSchedule* each : {&in_turn_, &overlapped_}) {
      each->add(bucket.send);
      each->add(start_sum, bucket.values);
    }
    in_turn_.add(bucket.receive);
    overlapped_.ready_after.resize(overlapped_.reduce.size(), bucket.ready_after);
  }
  overlapped_.add(finish_sums);
  for (const Bucket& bucket : ops.buckets) overlapped_.add(bucket.receive);
  for (StepSchedule* each : {&in_turn_, &overlapped_}) each->add(ops.norm);
}

const StepSchedule& Partition::schedule(const Group& group, bool) const {
  return group.sums_in_background() ? overlapped_ : in_turn_;
}

Tally Partition::received(Group&, bool) const { return add_up(backend_.read_values<Tally>(ops_.received_tallies)); }

void Partition::restore(const StateScalars& given, const Reader& read) {
  scalars = given;
  replica_ = {state_digest(0, scalars), 0};
  held_ = {};
  std::vector<float> values;
  for_state_chunks({0, ops_.layout.size()}, [&](int64_t part, Span chunk) {
    values.resize(chunk.count);
    read(part, chunk, values);
    const DigestTerms stored = store_values(backend_, ops_, part, chunk.first, values);
    replica_ += stored.whole;
    held_ += stored.held;
  });
}

void Partition::spread(Group& group, int from, const StateScalars& given, bool take, const Reader& read) {
  const auto pass = [&](int64_t part, Span chunk, std::span<float> values) {
    if (group.index() == from) read(part, chunk, values);
    group.broadcast(std::as_writable_bytes(values), from);
  };
  if (take) return restore(given, pass);
  std::vector<float> values;
  for_state_chunks({0, ops_.layout.size()}, [&](int64_t part, Span chunk) {
    values.resize(chunk.count);
    pass(part, chunk, values);
  });
}

}  // namespace lockstep
