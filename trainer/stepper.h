// One rank's replica of the state, and the step that advances it. Training and every kind of triage use this same step,
// and differ only in the assignment.
#pragma once

#include "checkpoint/records.h"
#include "checkpoint/state.h"
#include "kernels/collectives/group.h"
#include "trainer/data/dataset.h"
#include "trainer/guards/reading.h"
#include "trainer/state_io.h"

namespace lockstep {

struct Task {
  int microbatch = 0;
  int rank = 0;
  /// Otherwise it is computed only to be compared.
  bool summed = true;
};

/// Sums every microbatch once, or none.
using Assignment = std::vector<Task>;

/// Deals the microbatches round the seats, beginning at seat `shift`.
Assignment deal(int64_t microbatches, const std::vector<Seat>& seats, int64_t shift = 0);

/// Which instruments an attempt runs.
struct Watch {
  /// The approximate guards that the config asks for, on the microbatches that are summed.
  bool guards = false;
  bool op_digests = false;
  /// With shards: every rank gets and checks the whole sum, and each shard's update is done twice.
  bool shards = false;
};

/// Runs an op in the back end's place, to look at it on the way.
using OpRunner = std::function<void(const Op&)>;

/// State 0 of a model that starts from random weights.
HostState initial_state(const Config& config);

class Stepper {
 public:
  Stepper(const Config& config, Backend& backend, const Dataset& data, Sharding sharding = {});
  /// Loses the state, unless nothing changes. With shards, every group that it is given must have one member for each.
  void reshard(Sharding sharding);

  /// Computes and, if the assignment says so, sums. Leaves the state alone. Every member gets the same record.
  StepRecord attempt(Group& group, int64_t step, const Assignment& assignment, Watch watch = {});
  /// What the guards measured in the last attempt that had them, for every microbatch in order.
  const std::vector<Reading>& readings() const { return readings_; }
  /// Computes one microbatch on this rank alone, and sums nothing. The step must have been announced.
  Result compute_through(int64_t step, int microbatch, const OpRunner& runner);
  /// The ops of a whole step that has only one microbatch and one rank, for taking a step apart. `prime` gives them
  /// their inputs. Running them spoils the state, which must then be restored.
  std::vector<Op> script() const;
  void prime(int64_t step, int microbatch);
  /// Applies the last sum, or skips the step if it is out of range, and adds the new replicas to `record`.
  void commit(Group& group, StepRecord& record);
  void restore(const HostState& state);
  /// The same in pieces: after `begin_restore`, each value of the state is given once.
  void begin_restore(const StateScalars& scalars);
  void restore_values(int64_t part, int64_t first, std::span<const float> values);
  /// Of a shard, only what decides a microbatch: the scalars, and the working weights as the master weights.
  void copy_state(HostState& state) const;
  /// What this rank holds of each of so many shards.
  std::vector<Replica> digest_shards(int64_t shards) const;
  /// With shards: gives all the working weights of member `holder`, and takes what they then hold for the replica.
  void mend_shards(Group& group, int holder);

  /// The digests that this rank's state should have.
  const Replica& replica() const { return replica_; }
  const StateScalars& scalars() const { return scalars_; }
  const Config& config() const { return config_; }
  const Dataset& data() const { return data_; }
  Backend& backend() const { return backend_; }
  const StepOps& ops() const { return ops_; }
  const std::vector<Op>& microbatch_ops() const { return microbatch_->ops(); }
  const Layout& layout() const { return ops_.layout; }
  const Tensor& weights() const { return ops_.inputs.weights; }

 private:
  struct Share;

  Share work(Group& group, int64_t step, const Assignment& assignment, Watch watch);
  /// Returns the digest of the tokens.
  Digest feed(int64_t step, int microbatch, Contribution contribution);
  /// With `overlap`, each bucket is sent to that group as soon as it is complete.
  void compute(const std::function<bool(const Rider&)>& rides, Group* overlap);
  Result result_of(Digest tokens, const std::vector<Tally>& tallies, bool with_op_digests) const;
  Reading reading_of(int64_t step, int microbatch, const std::vector<Tally>& tallies) const;
  bool checks_product(int64_t step, int microbatch, size_t check) const;
  void send_next_bucket(Group& group);
  void reduce(Group& group, RankRecord& record);
  void reduce_to_shards(Group& group, RankRecord& record);
  void commit_shards(Group& group, StepRecord& record);
  void allocate();
  Replica measure();
  void run(const std::vector<Op>& ops) const;
  double to_mean() const;

  const Config& config_;
  Backend& backend_;
  const Dataset& data_;
  StepOps ops_;
  std::optional<Program> microbatch_;
  StateScalars scalars_;
  Replica replica_;
  /// What this rank's shard adds to that.
  Replica held_;
  /// Whether the last attempt's update is to be checked, if it is done in shards.
  bool checks_shards_ = false;
  std::vector<Reading> readings_;
  size_t buckets_sent_ = 0;
  /// Of the last sum, as this rank received it.
  double grad_norm_ = 0;
};

}  // namespace lockstep
