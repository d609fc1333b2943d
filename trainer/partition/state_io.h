// Moving a rank's share of the state between its device and the host, and digesting it there.
#pragma once

#include "checkpoint/ledger/records.h"
#include "trainer/schedule/step_ops.h"

namespace lockstep {

/// The size of the largest element, or infinity if any is not finite.
float largest_in(const std::vector<Tensor>& tensors, Backend& backend);

// Here a Replica holds the terms that some span adds to the digests, without those of the scalars.

/// Both are for ops from `StepOps::digest_of`. The first is for when they have been run.
Replica read_digests(Backend& from, const StepOps& ops, const std::vector<Op>& digest_ops);
Replica take_digests(Backend& backend, const StepOps& ops, const std::vector<Op>& digest_ops);

/// Of the working weights that master weights from parameter `first` on are rounded to.
Digest digest_as_working(Type type, int64_t first, std::span<const float> values);

struct DigestTerms {
  Replica whole;
  Replica held;
};

/// Keeps what this rank holds of `values`, which are a part of the state from parameter `first`. The digests come from
/// the host, so that a device that stores or digests wrongly fails its first check.
DigestTerms store_values(Backend& backend, const StepOps& ops, int64_t part, int64_t first,
                         std::span<const float> values);

}  // namespace lockstep
