// Training as a workload. A run and every kind of triage use this same step, and differ only in the assignment.
#pragma once

#include "trainer/data/dataset.h"
#include "trainer/partition/partition.h"
#include "trainer/step/reading.h"
#include "trainer/workload/workload.h"

namespace lockstep {

/// State 0 of a model that starts from random weights.
StateSource initial_state(const Config& config);

class Stepper final : public Workload {
 public:
  Stepper(const Config& config, Backend& backend, const Dataset& data, Sharding sharding = {});
  /// Loses the state, unless nothing changes. With shards, every group that it is given from then on must be this one.
  void reshard(Group& group, Sharding sharding);
  /// Has `restore` shard the state over whatever group it is given.
  void shard_on_restoring() { shards_on_restoring_ = true; }

  int64_t microbatches() const override { return config_.train.microbatches; }
  std::string data_name() const override { return data_.corpus().name(); }
  StepRecord attempt(Group& group, int64_t step, const Assignment& assignment, AttemptOptions options = {}) override;
  Update commit(Group& group, const StepRecord& attempt, std::optional<int> reader = {}) override;
  Residence residence() const override;
  void restore(const StateSource& state) override { partition_->restore(state); }
  void restore(Group& group, const StateSource& state) override;
  void copy_state(HostState& state) const override;
  const Replica& replica() const override { return partition_->replica(); }
  std::vector<Replica> digest_shards(const StepRecord& record) const override;
  std::optional<std::string> self_test() override;
  std::optional<StepRecord> second_opinion(int64_t step, std::optional<int> microbatch) const override;
  Stepper* stepper() override { return this; }

  /// What the guards measured in the last attempt that had them, for every microbatch in order.
  const std::vector<Reading>& readings() const { return readings_; }
  /// Computes one microbatch, and sums nothing. The step must have been announced. If the weights are sharded, all
  /// members call it.
  Result compute_through(int64_t step, int microbatch, const OpRunner& runner);
  /// The ops of a whole step that has only one microbatch and one rank, for taking a step apart. `prime` gives them
  /// their inputs. Running them spoils the state, which must then be restored.
  std::vector<Op> script() const;
  void prime(int64_t step, int microbatch);

  const StateScalars& scalars() const { return partition_->scalars; }
  Partition& partition() { return *partition_; }
  const Config& config() const { return config_; }
  Backend& backend() const { return backend_; }
  const StepOps& ops() const { return ops_; }
  const std::vector<Op>& microbatch_ops() const { return microbatch_->ops(); }
  const Layout& layout() const { return ops_.layout; }
  const Tensor& weights() const { return ops_.inputs.weights; }

 private:
  struct Share;
  struct Totals;

  void compute(Group& group, int64_t step, const Assignment& assignment, AttemptOptions options, Executor& executor,
               Share& share);
  /// Puts the members' shares together in `record`, and returns what all must know of it.
  Totals assemble(std::vector<Share> shares, bool has_readings, StepRecord& record);
  /// Fetches the results of the tasks that have been run, and moves them into `share`.
  void collect(int64_t step, AttemptOptions options, Share& share);
  /// Returns the digest of the tokens.
  Digest feed(int64_t step, int microbatch, Contribution contribution);
  Result locate_overflow(Digest tokens, Executor& executor);
  Result result_of(Backend& from, Digest tokens, bool with_op_digests) const;
  Reading reading_of(Backend& from, int64_t step, int microbatch) const;
  bool checks_product(int64_t step, int microbatch, size_t check) const;
  void allocate();
  double to_mean() const;

  const Config& config_;
  Backend& backend_;
  const Dataset& data_;
  StepOps ops_;
  std::optional<Program> microbatch_;
  std::unique_ptr<Partition> partition_;
  /// How the last attempt's update is to be checked, if it is done in shards.
  AttemptOptions::Shards shards_ = AttemptOptions::Shards::unchecked;
  bool shards_on_restoring_ = false;
  std::vector<Reading> readings_;
  /// Of the last sum, as this rank received it.
  double grad_norm_ = 0;
};

}  // namespace lockstep
