// What an op list needs besides when its rank does not hold the weights. A layer's are gathered while the one before it
// is computed, and its gradients go to their owners while the next is.
#pragma once

#include "trainer/schedule/schedule.h"

namespace lockstep {

struct StepOps;

struct Moves {
  struct Gathered {
    int owner = 0;
    /// The row of the same piece, as it was first gathered.
    size_t first = 0;
  };

  /// As in StepSchedule.
  std::vector<Items> items;
  /// Each has a row for each entry of the list below it: the digest of a piece of the weights after its last use, and
  /// the Tally of a piece of a gradient as it left or as it was added to the sum.
  Tensor gathered_digests;
  std::vector<Gathered> gathered;
  Tensor sent_tallies;
  std::vector<int> sent_to;
  Tensor arrived_tallies;
  std::vector<int> arrived_from;
};

/// Points `list` and its `instruments` at temporaries in place of `step.inputs.weights`. No bit changes. The rows get
/// buffers among `results`.
Moves add_moves(const StepOps& step, OpList& list, std::span<std::vector<Instrument>> instruments, Buffers& results);

}  // namespace lockstep
