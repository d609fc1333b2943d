// All that healing, replay and the searches know of the work that they check. Training is one workload.
#pragma once

#include "checkpoint/ledger/records.h"
#include "checkpoint/state/state.h"
#include "kernels/collectives/group.h"

namespace lockstep {

class Stepper;

struct Task {
  int microbatch = 0;
  int rank = 0;
  /// Otherwise it is computed only to be compared.
  bool summed = true;
};

/// Sums every microbatch once, or none.
using Assignment = std::vector<Task>;

/// Deals the microbatches round the seats, beginning at seat `shift`.
inline Assignment deal(int64_t microbatches, const std::vector<Seat>& seats, int64_t shift = 0) {
  Assignment assignment;
  for (int m = 0; m < microbatches; ++m) assignment.push_back({m, seats[(m + shift) % std::ssize(seats)].rank});
  return assignment;
}

/// Which instruments an attempt runs.
struct AttemptOptions {
  /// The approximate guards that the config asks for, on the microbatches that are summed.
  bool guards = false;
  bool op_digests = false;
  /// With shards: every rank gets and checks the whole sum, and each shard's update is done twice, or by every rank.
  enum class Shards : uint8_t { unchecked, twice, by_all } shards = Shards::unchecked;
  /// For tasks that are not summed: find the first op that is out of range, which is slow.
  bool locates_overflow = false;
  /// The one member that gets the record and the guards' readings. The others get the record's totals and first rank.
  std::optional<int> reader{};
};

/// Where the state is while a step is done.
enum class Residence : uint8_t {
  /// With each member.
  whole,
  /// In shards, so that the members of a group can only work together.
  sharded,
  /// In its checkpoint. Microbatches can be computed, and neither summed nor applied.
  streamed,
  /// With each member, and it never changes, so that any step can be done at any time.
  constant,
};

/// One rank's replica of a state, and the step that advances it. Every member of a group calls what takes one.
class Workload {
 public:
  virtual ~Workload() = default;

  /// Of a step.
  virtual int64_t microbatches() const = 0;
  /// The files that the input comes from.
  virtual std::string data_name() const = 0;
  /// Computes and, if the assignment says so, sums. Leaves the state alone. Every member gets the same record.
  virtual StepRecord attempt(Group& group, int64_t step, const Assignment& assignment, AttemptOptions options = {}) = 0;
  /// Applies the sum of `attempt`, which was the last with one, or skips the step if it is out of range.
  /// With a `reader`, the others get no digests.
  virtual Update commit(Group& group, const StepRecord& attempt, std::optional<int> reader = {}) = 0;

  virtual Residence residence() const = 0;
  /// The first is for a member that works alone, or that may read everything.
  virtual void restore(const StateSource& state) = 0;
  virtual void restore(Group& group, const StateSource& state) = 0;
  /// If its residence is whole.
  virtual void copy_state(HostState& state) const = 0;
  /// The digests that this rank's state should have.
  virtual const Replica& replica() const = 0;
  /// What this rank holds of each of the shards that `record` was computed in.
  virtual std::vector<Replica> digest_shards(const StepRecord& record) const = 0;

  /// Where this rank's device fails a test with known answers, if it does.
  virtual std::optional<std::string> self_test() = 0;
  /// Does one microbatch, or else the whole step with its update, from the present state with other kernels. A fault
  /// that depends on position or value passes the self-test, and is unlikely to strike other code alike. Nothing, if
  /// there are no other kernels.
  virtual std::optional<StepRecord> second_opinion(int64_t step, std::optional<int> microbatch) const = 0;
  /// For taking a step apart op by op, if it can be. Only the diagnosis asks.
  virtual Stepper* stepper() { return nullptr; }
};

/// A whole step with no guards, for those who only want the next state. It is committed whatever its checks would say.
inline StepRecord take_plain_step(Workload& workload, Group& group, int64_t step, AttemptOptions options = {}) {
  StepRecord record = workload.attempt(group, step, deal(workload.microbatches(), group.seats()), options);
  const Update update = workload.commit(group, record);
  return completed(std::move(record), update, workload.replica().state, 0);
}

}  // namespace lockstep
