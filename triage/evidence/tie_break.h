// Settles which of two differing results is wrong. The record, the replaying device and the checker may each be.
#pragma once

#include "trainer/workload/finding.h"
#include "trainer/workload/workload.h"

namespace lockstep {

/// The devices that hold the state before the disputed step, and can be asked to compute from it.
class Panel {
 public:
  virtual ~Panel() = default;
  virtual const std::vector<Seat>& seats() const = 0;
  virtual std::vector<Execution> compute(const Assignment& tasks) = 0;
  /// Where that member fails its self-test, if it does. With `disputed`, other kernels must also get that result of
  /// its.
  virtual std::optional<std::string> self_test(int rank, const Execution* disputed) = 0;
};

/// Some members of a group, all of which must make the same calls.
class GroupPanel : public Panel {
 public:
  GroupPanel(Workload& workload, Group& group, int64_t step, std::vector<Seat> seats)
      : workload_(workload), group_(group), step_(step), seats_(std::move(seats)) {}

  const std::vector<Seat>& seats() const override { return seats_; }
  std::vector<Execution> compute(const Assignment& tasks) override;
  std::optional<std::string> self_test(int rank, const Execution* disputed) override;
  /// All that it has computed.
  const std::vector<Execution>& executions() const { return executions_; }

 private:
  Workload& workload_;
  Group& group_;
  int64_t step_;
  std::vector<Seat> seats_;
  std::vector<Execution> executions_;
};

/// What one device got for one question: a microbatch, or a step's update.
struct Testimony {
  Seat seat;
  Digest value = 0;
  /// The value in words.
  std::string shown;
  /// From the record, and not from a member of the panel.
  bool recorded = false;
};

struct Judgement {
  /// Those against members of the panel are `in_replay`.
  std::vector<Finding> findings;
  /// Why some question stayed open, if one did.
  std::string doubt;
  /// A member that would have had to decide alone proved unreliable.
  bool discredited = false;
};

/// A recorded microbatch whose rank began from the panel's state.
struct Claim {
  Seat seat;
  Execution execution;
};

/// `replayed` are the panel's first results for some of `claims`. Where they differ, further members break the tie.
Judgement hear_microbatches(Panel& panel, int64_t step, const std::vector<Claim>& claims,
                            const std::vector<Execution>& replayed);

/// Judges the new states of ranks that began alike. `repeat` has the panel do the update again, and returns its
/// members' values in the order of their seats.
Judgement hear_update(Panel& panel, int64_t step, const std::vector<Testimony>& testimonies,
                      const std::function<std::vector<Digest>()>& repeat);

/// Gives each claim to a member, evenly, and never to the device that made it if there is another.
Assignment assign_elsewhere(const std::vector<Claim>& claims, const std::vector<Seat>& seats, bool summed);

}  // namespace lockstep
