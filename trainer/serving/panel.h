// The devices that answer and check requests, and how far each is trusted. Every rank keeps the same.
#pragma once

#include "checkpoint/run/device_history.h"
#include "trainer/judge/witnesses.h"

namespace lockstep {

class Panel : public GroupWitnesses {
 public:
  /// Those that `standings` quarantine take no part.
  Panel(Workload& workload, Group& group, const std::vector<Standing>& standings);

  const std::vector<Seat>& seats() const override { return seats_; }
  std::vector<std::string> examine(int64_t step, const std::vector<Execution>& disputed) override;

  bool has(int rank) const { return std::ranges::count(seats_, rank, &Seat::rank) > 0; }
  /// Whether its history, or this launch, speaks against it. All its answers are then checked.
  bool is_watched(int rank) const;
  /// The one of the most trusted that has least `load`. It is another device than rank `besides` has, if there is one.
  int most_trusted(const std::map<int, int64_t>& load, std::optional<int> besides) const;
  /// Counts a fault, and returns whether that quarantines the device, which then leaves.
  bool convict(int rank);

 private:
  Group& group_;
  std::vector<Seat> seats_;
  std::map<int, Standing> standings_;
};

}  // namespace lockstep
