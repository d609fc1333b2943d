// The processes that were started together. MPI stays behind this file.
#pragma once

#include "kernels/collectives/group.h"

namespace lockstep {

class Launch {
 public:
  /// Starts MPI only under a launcher, so that a lone process starts at once and needs no daemon.
  Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  int rank() const { return rank_; }
  /// Of every rank.
  const std::vector<Placement>& placements() const { return placements_; }
  /// The group of all ranks, sitting at `seats`.
  std::unique_ptr<Group> world(std::vector<Seat> seats) const;
  /// Ends every process, after an error that the others may never hear of.
  [[noreturn]] void abort(Exit exit) const;

 private:
  bool uses_mpi_;
  int rank_ = 0;
  std::vector<Placement> placements_;
};

}  // namespace lockstep
