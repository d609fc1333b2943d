// The processes that were started together. MPI stays behind this file.
#pragma once

#include "kernels/collectives/group.h"

namespace lockstep {

/// The name and version of the MPI library in use.
std::string mpi_library();

class Launch {
 public:
  using Report = std::function<void(const Error&)>;

  /// Starts MPI only under a launcher, so that a lone process starts at once and needs no daemon. `report` tells why
  /// the job is ended, and may be called from another thread.
  explicit Launch(Report report);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  int rank() const { return rank_; }
  /// Of every rank.
  const std::vector<Placement>& placements() const { return placements_; }
  /// The group of all ranks, sitting at `seats`.
  std::unique_ptr<Group> world(std::vector<Seat> seats) const;
  /// False if a rank that hangs cannot be named, because MPI or LOCKSTEP_ROLL_CALL=off allows no second thread.
  bool calls_the_roll() const;
  /// From now on, a wait for other ranks that outlasts the time-out ends the job.
  void watch(double timeout_seconds) const;
  /// Ends every process, after an error that the others may never hear of. Of several such ranks, one reports.
  [[noreturn]] void abort(const Error& error) const;

 private:
  class Sentry;

  Report report_;
  bool uses_mpi_;
  int rank_ = 0;
  std::vector<Placement> placements_;
  /// Null if there is only one rank.
  std::unique_ptr<Sentry> sentry_;
};

}  // namespace lockstep
