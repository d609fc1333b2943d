// Places a fault that does not recur, as tightly as the ledger's digests allow.
//
// A digest is a sum with one term for each element. So if one element was wrong, the difference between the recorded
// digest and the right one says which, and what its bits were.
#pragma once

#include "trainer/step/stepper.h"
#include "triage/report/diagnosis.h"

namespace lockstep {

struct Placing {
  /// Empty if the digests do not single one out.
  std::string op;
  std::string located_by;
  std::vector<std::string> candidates;
  std::optional<Difference> difference;
  auto fields() { return std::tie(op, located_by, candidates, difference); }
};

/// The one element of `values` that changes their digest by `change` if one of its bits is flipped, or it is zeroed or
/// made NaN. The digest numbers them from `first`, and takes each times `factor`.
std::optional<Difference> solve_digest(Backend& backend, const Tensor& values, int64_t first, float factor,
                                       Digest change);

/// The ops of a microbatch whose outputs reach all of the `differing` gradients, and as few others as possible.
std::vector<std::string> likeliest_ops(const std::vector<Op>& ops, const std::vector<bool>& differing);

/// `stepper` holds the state before `record`'s step, on a sound device. This one works alone; `addresses` are those of
/// the recording launch.
Placing place_microbatch(Stepper& stepper, const Seat& seat, const StepRecord& record, int microbatch,
                         const std::vector<std::string>& addresses);
/// For a fault of `rank` in memory, in the sum that it received, or in its update. Every member of `group` calls it.
Placing place_in_state(Stepper& stepper, Group& group, const StepRecord& record, int rank);

}  // namespace lockstep
