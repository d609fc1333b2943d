// One rank's share of the state. How the state is spread over the ranks decides how a step sums and updates it, and how
// it is loaded, repaired and stored. Sharding::Of lists the ways.
#pragma once

#include "trainer/partition/state_io.h"
#include "trainer/schedule/results.h"
#include "trainer/workload/workload.h"

namespace lockstep {

Tally add_up(const std::vector<Tally>& tallies);

/// One rank's part of an Update.
struct OwnUpdate {
  Replica replica;
  UpdateCheck check = UpdateCheck::replicas;
  std::optional<Replica> shard{};
  auto fields() { return std::tie(replica, check, shard); }
};

/// Every member of a group calls what takes one. With `checked`, every rank that can hold the whole sum gets and checks
/// it, as replicas always do. This class itself is a whole replica.
class Partition {
 public:
  /// `ops` must have its memory, and `microbatch` is its op list.
  static std::unique_ptr<Partition> of(Backend& backend, const StepOps& ops, std::span<const Op> microbatch);
  Partition(Backend& backend, const StepOps& ops, std::span<const Op> microbatch);
  virtual ~Partition() = default;
  /// Comes first, with the group that the sharding was made for.
  virtual void join(Group&) {}

  virtual const StepSchedule& schedule(const Group& group, bool checked) const;
  Executor executor(Group& group, const StepSchedule& schedule);
  /// One for each of this rank's tasks, and then one for each round in which it only serves others.
  virtual std::vector<Senders> rounds(const Group& group, const Assignment& assignment) const;
  /// Before an attempt's first round, in which this rank has so many tasks that are summed.
  virtual void begin_sum(int64_t own_tasks);
  /// What the microbatch of such a task does to this rank's accumulator.
  virtual Contribution contribution(bool is_first) const {
    return is_first ? Contribution::first : Contribution::further;
  }

  /// Once a round has run: takes note of what `moves` measured.
  virtual void count_traffic(Backend& /*from*/, const Moves&, const Senders&) {}
  /// Once the schedule has run and its results are fetched: this rank's digests, and its checksums of the sum.
  virtual Replica measured();
  virtual void measure_sum(Group& group, bool checked, RankRecord& own);
  /// This rank's part of the record of all that since the last call, if weights are gathered. All members call it.
  virtual std::optional<ShardedStep> take_traffic() { return std::nullopt; }
  /// Applies the sum, unless the step is skipped.
  virtual OwnUpdate update(Group& group, const StepRecord& attempt, AttemptOptions::Shards check);

  /// Reads all of the state, and keeps this rank's share.
  virtual void restore(const StateSource& source);
  /// Restores the state that member `from` reads, on those that `take` it. The others' `source` need not be readable.
  void spread(Group& group, int from, const StateSource& source, bool take);
  /// Has each member read no more than its share. False if that failed anywhere, or is no way to restore this kind.
  virtual bool restore_side_by_side(Group&, const StateSource&) { return false; }
  /// Repairs the members that `take` it from those that do not, such as `from`. Returns whether all then have `state`.
  virtual bool repair(Group& group, int from, bool take, Digest state);
  /// What this rank alone can give of the state. Of a sharded optimizer, that is only what decides a microbatch.
  virtual std::optional<StateSource> source() const;

  /// Whether a member's state may be lost with it, so that nothing can be stored until all are right.
  bool needs_every_member() const { return ops_.is_sharded(); }
  /// Who gives which part of `span` to a checkpoint, where member `holder` has the right state.
  virtual std::vector<Segment> givers(int holder, Span span) const { return {{span, holder}}; }
  /// The digests that this rank's state should have.
  const Replica& replica() const { return replica_; }
  const StepOps& ops() const { return ops_; }

  StateScalars scalars;
  ResultTable results;

 protected:
  virtual void carry(Group& group, const Collective& collective, const Senders& senders);
  /// Takes `own` for this rank's shard, and those of the other `sharers` for theirs.
  void adopt(const Replica& own, Group& sharers);
  /// An overflow is the model's only if the working weights are the master weights, rounded, and an update of a shard
  /// may have gone unchecked. Returns whether they are on every member.
  bool are_weights_in_step(Group& group) const;
  /// Gives the record the totals of what the `sharers` received of the sum.
  static void add_received(const Tally& own, Group& sharers, RankRecord& record);

  Backend& backend_;
  const StepOps& ops_;
  Replica replica_;
  /// What this rank's shard adds to that.
  Replica held_;
  /// Of the whole sum: bucket by bucket, or overlapped with the backward pass.
  StepSchedule in_turn_, overlapped_;
};

// For `Partition::of`.
std::unique_ptr<Partition> make_sharded_optimizer(Backend& backend, const StepOps& ops, std::span<const Op> microbatch);
std::unique_ptr<Partition> make_gathered_weights(Backend& backend, const StepOps& ops, std::span<const Op> microbatch);

}  // namespace lockstep
