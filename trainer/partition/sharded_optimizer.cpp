// Every rank has all the working weights and a whole accumulator, and one span of the rest.
#include <algorithm>

#include "trainer/partition/partition.h"
#include "trainer/partition/sharded_update.h"

namespace lockstep {
namespace {

class ShardedOptimizer : public Partition {
 public:
  ShardedOptimizer(Backend& backend, const StepOps& ops, std::span<const Op> microbatch)
      : Partition(backend, ops, microbatch), to_shards_(in_turn_) {
    using enum Collective::Kind;
    to_shards_.update.add(ops.digest);
    Items& publish = to_shards_.publish = {};
    publish.add(gather_shards, ops.padded_weights);
    publish.add(ops.gathered);
    publish.add(ops.digest_weights);
    Items& reduce = to_shards_.reduce = {};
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
  void measure_sum(Group& group, bool checked, RankRecord& own) override {
    Partition::measure_sum(group, checked, own);
    if (!checked)
      add_received(ops_.receive_shard.empty() ? Tally() : results.read_values<Tally>(ops_.received_tallies)[0], group,
                   own);
    sum_ = own.sum;
  }

  Replica measured() override {
    return {replica_.state - held_.state + read_digests(results, ops_, ops_.digest).state,
            results.read_values<Digest>(ops_.weights_digest)[0]};
  }

  OwnUpdate update(Group& group, const StepRecord& attempt, AttemptOptions::Shards check) override {
    const bool checked = check != AttemptOptions::Shards::unchecked;
    Executor runner = executor(group, to_shards_);
    const bool is_plain = !attempt.skipped && !checked;
    ShardedUpdate outcome{held_, {}, attempt.skipped && !are_weights_in_step(group)};
    if (is_plain) runner.run(to_shards_.update);
    if (!attempt.skipped && checked)
      outcome = update_and_check_shards(backend_, ops_, group, attempt.step, check == AttemptOptions::Shards::by_all,
                                        held_.state + (group.index() == 0 ? sum_ : 0));
    runner.run(to_shards_.publish);
    results.fetch(0);
    adopt(is_plain ? read_digests(results, ops_, ops_.digest) : outcome.shard, group);

    const Digest gathered = results.read_values<Digest>(ops_.weights_digest)[0];
    // Damage on the way spreads, and would outvote the one rank that still has its own shard right.
    const bool has_spread = group.count(gathered != replica_.weights) > 1;
    // Its memory is judged from now on by what it has, and not by what the others say that they sent.
    replica_.weights = gathered;
    return {{replica_.state + outcome.dissent.state, gathered + outcome.dissent.weights},
            outcome.is_unsettled || has_spread ? UpdateCheck::failed
            : is_plain                         ? UpdateCheck::none
                                               : UpdateCheck::shards,
            held_};
  }

  /// Only the working weights have a copy. All get them, and the shards must then add up to the state as they are.
  bool repair(Group& group, int from, bool, Digest state) override {
    const Digest weights = group.share(replica_.weights, from);
    Bytes bytes;
    for_chunks({0, ops_.layout.size()}, [&](Span chunk) {
      const Tensor some = ops_.inputs.weights.column_range(chunk.first, chunk.count);
      bytes.resize(some.bytes());
      if (group.index() == from) backend_.read(some, bytes);
      group.broadcast(bytes, from);
      backend_.write(some, bytes);
    });
    adopt(take_digests(backend_, ops_, ops_.digest), group);
    const bool adds_up = replica_ == Replica{state, weights};
    backend_.run_all(ops_.digest_weights);
    replica_.weights = backend_.read_values<Digest>(ops_.weights_digest)[0];
    return !group.any(replica_.weights != weights) && adds_up;
  }

  std::optional<StateSource> source() const override {
    return StateSource{scalars, ops_.layout.size(), [this](int64_t part, Span span, std::span<float> values) {
                         if (part > 0) return void(std::ranges::fill(values, 0.F));
                         const Tensor working = ops_.inputs.weights.column_range(span.first, span.count);
                         std::ranges::copy(backend_.read_widened(working), values.begin());
                       }};
  }

  std::vector<Segment> givers(int, Span span) const override { return ops_.map.within(span); }

 private:
  StepSchedule to_shards_;
  /// The digest of all of the last sum.
  Digest sum_ = 0;
};

}  // namespace

std::unique_ptr<Partition> make_sharded_optimizer(Backend& backend, const StepOps& ops,
                                                  std::span<const Op> microbatch) {
  return std::make_unique<ShardedOptimizer>(backend, ops, microbatch);
}

}  // namespace lockstep
