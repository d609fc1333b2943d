#include "trainer/partition/partition.h"

#include <algorithm>

namespace lockstep {

using enum Collective::Kind;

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
  if (ops.sharding.gathers()) return make_gathered_weights(backend, ops, microbatch);
  if (ops.is_sharded()) return make_sharded_optimizer(backend, ops, microbatch);
  return std::make_unique<Partition>(backend, ops, microbatch);
}

Partition::Partition(Backend& backend, const StepOps& ops, std::span<const Op> microbatch)
    : results(backend, ops),
      backend_(backend),
      ops_(ops),
      in_turn_{microbatch, ops.instruments.by_op, ops.moves.items} {
  in_turn_.measure.add(ops.digest);
  in_turn_.measure.add(ops.digest_weights);
  in_turn_.update.add(ops.update);
  in_turn_.publish.add(ops.digest);
  overlapped_ = in_turn_;
  for (const Bucket& bucket : ops.buckets) {
    for (Items* reduce : {&in_turn_.reduce, &overlapped_.reduce}) {
      reduce->add(bucket.send);
      reduce->add(start_sum, bucket.values);
    }
    in_turn_.reduce.add(bucket.receive);
    // Pieces of gradients are still arriving when the backward pass ends.
    if (!ops.sharding.gathers()) overlapped_.ready_after.resize(overlapped_.reduce.size(), bucket.ready_after);
  }
  overlapped_.reduce.add(finish_sums);
  for (const Bucket& bucket : ops.buckets) overlapped_.reduce.add(bucket.receive);
  for (Items* reduce : {&in_turn_.reduce, &overlapped_.reduce}) {
    reduce->add(ops.own_squares);
    if (!ops.own_squares.empty()) reduce->add(join_parts, ops.all_squares.front().outputs().front());
    reduce->add(ops.all_squares);
    reduce->add(ops.norm);
  }
}

const StepSchedule& Partition::schedule(const Group& group, bool) const {
  return group.sums_in_background() ? overlapped_ : in_turn_;
}

Executor Partition::executor(Group& group, const StepSchedule& schedule) {
  return {schedule, backend_,
          [this, &group](const Collective& one, const Senders& senders) { carry(group, one, senders); }};
}

void Partition::carry(Group& group, const Collective& collective, const Senders& senders) {
  switch (collective.kind) {
    case start_sum: return group.start_sum(backend_, collective.values);
    case sum_shards: return group.sum_shards(backend_, collective.values);
    case gather_shards: return group.gather_shards(backend_, collective.values);
    case advance_transfers: return group.advance_transfers();
    case join_parts: group.start_sum(backend_, collective.values); [[fallthrough]];
    case finish_sums:
    case finish_transfers: return group.finish();
    case start_transfers: break;
  }
  const auto is_sent = [&](const Transfer& t) {
    return t.to == Transfer::kEveryone || (!senders.empty() && senders[t.from]);
  };
  if (std::ranges::all_of(collective.transfers, is_sent)) return group.start_transfers(backend_, collective.transfers);
  std::vector<Transfer> some;
  std::ranges::copy_if(collective.transfers, std::back_inserter(some), is_sent);
  group.start_transfers(backend_, some);
}

std::vector<Senders> Partition::rounds(const Group& group, const Assignment& assignment) const {
  return std::vector<Senders>(std::ranges::count(assignment, group.self().rank, &Task::rank));
}

void Partition::begin_sum(int64_t own_tasks) {
  if (own_tasks == 0) backend_.run_all(ops_.clear);
}

Replica Partition::measured() {
  const Replica held = read_digests(results, ops_, ops_.digest);
  return {state_digest(held.state, scalars), held.weights};
}

void Partition::measure_sum(Group&, bool, RankRecord& own) {
  const Tally received = add_up(results.read_values<Tally>(ops_.received_tallies));
  own.sent = add_up(results.read_values<Tally>(ops_.sent_tallies)).checksum();
  own.received = received.checksum();
  own.sum = received.digest;
}

void Partition::add_received(const Tally& own, Group& sharers, RankRecord& record) {
  record.received = sharers.total(own.checksum());
  record.sum = sharers.total(own.digest);
}

OwnUpdate Partition::update(Group& group, const StepRecord& attempt, AttemptOptions::Shards) {
  Executor runner = executor(group, in_turn_);
  if (!attempt.skipped) runner.run(in_turn_.update);
  runner.run(in_turn_.publish);
  results.fetch(0);
  return {replica_ = measured()};
}

void Partition::adopt(const Replica& own, Group& sharers) {
  held_ = own;
  replica_ = sharers.total(own);
  replica_.state = state_digest(replica_.state, scalars);
}

bool Partition::are_weights_in_step(Group& group) const {
  const Type type = ops_.inputs.weights.type;
  if (type == Type::fp32) return true;
  Digest digest = 0;
  for (const StateView& piece : ops_.pieces) {
    for_chunks(piece.span, [&](Span chunk) {
      digest += digest_as_working(type, chunk.first, backend_.read_values<float>(piece.within(chunk).master));
    });
  }
  return !group.any(digest != held_.weights);
}

void Partition::restore(const StateSource& source) {
  require(source.parameters == ops_.layout.size(), "a state fits its model");
  scalars = source.scalars;
  replica_ = {state_digest(0, scalars), 0};
  held_ = {};
  std::vector<float> values;
  for_state_chunks({0, ops_.layout.size()}, [&](int64_t part, Span chunk) {
    values.resize(chunk.count);
    source.read(part, chunk, values);
    const DigestTerms stored = store_values(backend_, ops_, part, chunk.first, values);
    replica_ += stored.whole;
    held_ += stored.held;
  });
}

void Partition::spread(Group& group, int from, const StateSource& source, bool take) {
  DeferredFailure failure;
  const auto pass = [&](int64_t part, Span chunk, std::span<float> values) {
    if (group.index() == from) failure.run([&] { source.read(part, chunk, values); });
    group.broadcast(std::as_writable_bytes(values), from);
  };
  if (take) {
    restore({source.scalars, ops_.layout.size(), pass});
  } else {
    std::vector<float> values;
    for_state_chunks({0, ops_.layout.size()}, [&](int64_t part, Span chunk) {
      values.resize(chunk.count);
      pass(part, chunk, values);
    });
  }
  failure.raise(group);
}

bool Partition::repair(Group& group, int from, bool take, Digest state) {
  StateSource own = source().value();
  own.scalars = group.share(scalars, from);
  spread(group, from, own, take);
  return !group.any(replica_ != Replica{state, group.share(replica_.weights, from)});
}

std::optional<StateSource> Partition::source() const {
  return StateSource{scalars, ops_.layout.size(), [this](int64_t part, Span span, std::span<float> values) {
                       backend_.read(ops_.view_of(span).part(part), std::as_writable_bytes(values));
                     }};
}

}  // namespace lockstep
