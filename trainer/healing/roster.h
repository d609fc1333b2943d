// Who computes what: the workers, the spares that wait for a worker's place, and the rounds of shadow execution.
#pragma once

#include "trainer/workload/workload.h"

namespace lockstep {

/// Whether `step` is among that share of the steps, evenly spread.
bool is_sampled(int64_t step, double share);

class Roster {
 public:
  /// The last `spares` of `seats` keep a replica and get no microbatch of their own.
  Roster(int64_t microbatches, const std::vector<Seat>& seats, int64_t spares);

  /// The step's microbatches, and `shadow` of them a second time. Shadows come in whole rounds, one microbatch from
  /// each worker to another member, since a single extra one would hold up the others just as long.
  Assignment assign(int64_t step, double shadow) const;
  /// Gives the rank's place to a spare, whom it returns, or else its microbatches to the other workers.
  std::optional<int> remove(int rank);

  /// How many microbatches the busiest worker has, which is what a step's time goes by.
  int64_t rounds() const;
  int64_t workers() const { return std::ssize(workers_); }

 private:
  int64_t microbatches_;
  std::vector<int> workers_;
  std::vector<int> spares_;
};

}  // namespace lockstep
