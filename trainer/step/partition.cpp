#include "trainer/step/partition.h"

#include <algorithm>

#include "trainer/step/sharded_update.h"

namespace lockstep {
namespace {

using enum Collective::Kind;

class Replicated : public Partition {
 public:
  Replicated(Backend& backend, const StepOps& ops, std::span<const Op> microbatch)
      : Partition(backend, ops, microbatch) {
    for (StepSchedule* each : {&in_turn_, &overlapped_}) each->publish.add(ops.digest);
  }

  Replica measured() override {
    const Replica held = read_digests(results, ops_, ops_.digest);
    return {state_digest(held.state, scalars), held.weights};
  }

  Update update(Group& group, const StepRecord& attempt, AttemptOptions::Shards) override {
    Executor executor(in_turn_, backend_, group);
    if (!attempt.skipped) executor.run(in_turn_.update);
    executor.run(in_turn_.publish);
    results.fetch(0);
    return {group.gather(replica_ = measured())};
  }

  bool repair(Group& group, int from, bool take, Digest state) override {
    spread(group, from, group.share(scalars, from), take, [&](int64_t part, Span chunk, std::span<float> values) {
      backend_.read(ops_.held.within(chunk).part(part), std::as_writable_bytes(values));
    });
    const std::vector<Replica> all = group.gather(replica_);
    return std::ranges::count(all, Replica{state, all[from].weights}) == group.size();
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
  ShardedOptimizer(Backend& backend, const StepOps& ops, std::span<const Op> microbatch)
      : Partition(backend, ops, microbatch) {
    for (StepSchedule* each : {&in_turn_, &overlapped_}) {
      each->update.add(ops.digest);
      each->publish.add(gather_shards, ops.padded_weights);
      each->publish.add(ops.gathered);
      each->publish.add(ops.digest_weights);
    }
    Items& reduce = (to_shards_ = in_turn_).reduce = {};
    for (const Bucket& bucket : ops.buckets) reduce.add(bucket.send);
    reduce.add(sum_shards, ops.padded_accumulator);
    reduce.add(ops.receive_shard);
    reduce.add(gather_shards, ops.padded_squares);
    reduce.add(ops.norm);
  }

  const StepSchedule& schedule(const Group& group, bool checked) const override {
    return checked ? Partition::schedule(group, checked) : to_shards_;
  }

  /// A wrong element may have come from any rank on its way, so all get the totals, and a failure names no device.
  Tally received(Group& group, bool checked) override {
    if (checked) return Partition::received(group, checked);
    return add_up(
        group.gather(ops_.receive_shard.empty() ? Tally() : results.read_values<Tally>(ops_.received_tallies)[0]));
  }

  Replica measured() override {
    return {replica_.state - held_.state + read_digests(results, ops_, ops_.digest).state,
            results.read_values<Digest>(ops_.weights_digest)[0]};
  }

  Update update(Group& group, const StepRecord& attempt, AttemptOptions::Shards check) override {
    const bool checked = check != AttemptOptions::Shards::unchecked;
    Executor executor(to_shards_, backend_, group);
    const bool is_plain = !attempt.skipped && !checked;
    ShardedUpdate outcome;
    if (is_plain) executor.run(to_shards_.update);
    if (!attempt.skipped && checked)
      outcome = update_and_check_shards(backend_, ops_, group, attempt.step, check == AttemptOptions::Shards::by_all,
                                        held_.state);
    executor.run(to_shards_.publish);
    results.fetch(0);
    if (outcome.shards.empty())
      outcome.shards = group.gather(is_plain ? read_digests(results, ops_, ops_.digest) : held_);
    adopt(outcome.shards, group);

    const Digest gathered = results.read_values<Digest>(ops_.weights_digest)[0];
    // Damage on the way spreads, and would outvote the one rank that still has its own shard right.
    const bool has_spread = std::ranges::count(group.gather(gathered), replica_.weights) < group.size() - 1;
    // Its memory is judged from now on by what it has, and not by what the others say that they sent.
    replica_.weights = gathered;
    return {group.gather(Replica{replica_.state + outcome.dissent.state, gathered + outcome.dissent.weights}),
            outcome.is_unsettled || has_spread ? UpdateCheck::failed
            : is_plain                         ? UpdateCheck::none
                                               : UpdateCheck::shards,
            outcome.shards};
  }

  /// Only the working weights have a copy. All get them, and the shards must then add up to the state as they are.
  bool repair(Group& group, int from, bool, Digest state) override {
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
    const bool adds_up = replica_ == Replica{state, weights};
    backend_.run_all(ops_.digest_weights);
    replica_.weights = backend_.read_values<Digest>(ops_.weights_digest)[0];
    return std::ranges::count(group.gather(replica_.weights), weights) == group.size() && adds_up;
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

std::unique_ptr<Partition> Partition::of(Backend& backend, const StepOps& ops, std::span<const Op> microbatch) {
  if (ops.is_sharded()) return std::make_unique<ShardedOptimizer>(backend, ops, microbatch);
  return std::make_unique<Replicated>(backend, ops, microbatch);
}

Partition::Partition(Backend& backend, const StepOps& ops, std::span<const Op> microbatch)
    : results(backend, ops), backend_(backend), ops_(ops), in_turn_{microbatch, ops.instruments.by_op} {
  in_turn_.measure.add(ops.digest);
  in_turn_.measure.add(ops.digest_weights);
  in_turn_.update.add(ops.update);
  overlapped_ = in_turn_;
  for (const Bucket& bucket : ops.buckets) {
    for (Items* reduce : {&in_turn_.reduce, &overlapped_.reduce}) {
      reduce->add(bucket.send);
      reduce->add(start_sum, bucket.values);
    }
    in_turn_.reduce.add(bucket.receive);
    overlapped_.ready_after.resize(overlapped_.reduce.size(), bucket.ready_after);
  }
  overlapped_.reduce.add(finish_sums);
  for (const Bucket& bucket : ops.buckets) overlapped_.reduce.add(bucket.receive);
  for (Items* reduce : {&in_turn_.reduce, &overlapped_.reduce}) reduce->add(ops.norm);
}

const StepSchedule& Partition::schedule(const Group& group, bool) const {
  return group.sums_in_background() ? overlapped_ : in_turn_;
}

Tally Partition::received(Group&, bool) { return add_up(results.read_values<Tally>(ops_.received_tallies)); }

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
