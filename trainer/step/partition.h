// One rank's share of the state. How the state is spread over the ranks decides how a step sums and updates it, and how
// it is repaired and stored. Either every rank has all of it, or each has one shard of the optimizer's part.
#pragma once

#include "trainer/step/results.h"
#include "trainer/step/schedule.h"
#include "trainer/step/state_io.h"
#include "trainer/workload/workload.h"

namespace lockstep {

Tally add_up(const std::vector<Tally>& tallies);

/// Every member of a group calls what takes one. With `checked`, every rank gets and checks the whole sum, as
/// replicas always do.
class Partition {
 public:
  /// Gives `values` that part of the state for that span of the parameters.
  using Reader = std::function<void(int64_t part, Span, std::span<float> values)>;

  /// `ops` must have its memory, and `microbatch` is its op list.
  static std::unique_ptr<Partition> of(Backend& backend, const StepOps& ops, std::span<const Op> microbatch);
  Partition(Backend& backend, const StepOps& ops, std::span<const Op> microbatch);
  virtual ~Partition() = default;

  virtual const StepSchedule& schedule(const Group& group, bool checked) const;
  /// Once that schedule has run and its results are fetched: the whole sum's tally, and this rank's digests.
  virtual Tally received(Group& group, bool checked);
  virtual Replica measured() = 0;
  /// Applies the sum, unless the step is skipped.
  virtual Update update(Group& group, const StepRecord& attempt, AttemptOptions::Shards check) = 0;
  /// Repairs the members that `take` it from member `from`. Returns whether all then have `state`.
  virtual bool repair(Group& group, int from, bool take, Digest state) = 0;
  virtual void copy_values(HostState& state) const = 0;

  /// Whether a member's state is lost with it, so that nothing can be stored until all are right.
  virtual bool needs_every_member() const = 0;
  /// What `member` gives of `span` to a checkpoint, where member `holder` has the right state.
  virtual Span given_by(int member, int holder, Span span) const = 0;
  /// The member that gives most of it.
  virtual int main_giver(int holder, Span span) const = 0;

  void restore(const StateScalars& given, const Reader& read);
  /// Restores the state that member `from` reads, on those that `take` it.
  void spread(Group& group, int from, const StateScalars& given, bool take, const Reader& read);
  /// The digests that this rank's state should have.
  const Replica& replica() const { return replica_; }

  StateScalars scalars;
  ResultTable results;

 protected:
  Backend& backend_;
  const StepOps& ops_;
  Replica replica_;
  /// What this rank's shard adds to that.
  Replica held_;
  /// Of the whole sum: bucket by bucket, or overlapped with the backward pass.
  StepSchedule in_turn_, overlapped_;
};

}  // namespace lockstep
