// The devices that can be asked to do disputed work again. They hold the state that it began from.
#pragma once

#include "trainer/workload/workload.h"

namespace lockstep {

class Witnesses {
 public:
  virtual ~Witnesses() = default;
  virtual const std::vector<Seat>& seats() const = 0;
  virtual std::string data_name() const = 0;
  /// Leaves out what a witness did not get the right weights for.
  virtual std::vector<Execution> compute(int64_t step, const Assignment& tasks, bool locates_overflow) = 0;
  /// For each seat, where it fails its self-test, or nothing. Other kernels must also get its result among `disputed`.
  virtual std::vector<std::string> examine(int64_t step, const std::vector<Execution>& disputed) = 0;
  /// For each seat, what it holds of each of the shards that `record` was computed in.
  virtual std::vector<std::vector<Replica>> digest_shards(const StepRecord& record) = 0;
};

/// The members of a group, all of which must make the same calls.
class GroupWitnesses : public Witnesses {
 public:
  GroupWitnesses(Workload& workload, Group& group) : workload_(workload), group_(group) {}

  const std::vector<Seat>& seats() const override { return group_.seats(); }
  std::string data_name() const override { return workload_.data_name(); }
  std::vector<Execution> compute(int64_t step, const Assignment& tasks, bool locates_overflow) override;
  std::vector<std::string> examine(int64_t step, const std::vector<Execution>& disputed) override;
  std::vector<std::vector<Replica>> digest_shards(const StepRecord& record) override {
    return group_.gather(workload_.digest_shards(record));
  }

 private:
  Workload& workload_;
  Group& group_;
};

/// Does the steps up to `last` again from the state before `first`, which `workload` has been given. It works alone, so
/// that no other device can spoil it. Returns the digest of the new replica, or the seat's rank if other kernels get
/// another.
Digest redo_update(Workload& workload, const Seat& seat, int64_t first, int64_t last);

/// Gives each of `executions`, whose ranks are those of `makers`, to one of `seats`, evenly, and never to the device
/// that computed it if there is another.
Assignment assign_elsewhere(std::span<const Execution> executions, const std::vector<Seat>& makers,
                            const std::vector<Seat>& seats, bool summed);

}  // namespace lockstep
