// A copy of the training state in host memory, and how a state is digested.
#pragma once

#include <span>
#include <vector>

#include "kernels/math/digest.h"

namespace lockstep {

struct StateScalars {
  /// Applied updates. Skipped steps do not count.
  int64_t updates = 0;
  float loss_scale = 1;
  /// Updates since the loss scale last changed. Always 0 without loss scaling.
  int64_t calm_updates = 0;
};

template <class Archive>
void fields(Archive& archive, StateScalars& scalars) {
  archive(scalars.updates, scalars.loss_scale, scalars.calm_updates);
}

/// `values` is the digest of the weights and both moments as one array.
inline Digest state_digest(Digest values, const StateScalars& scalars) {
  return values + digest_term(-2, scalars.updates) + digest_term(-3, canonical_bits(scalars.loss_scale)) +
         digest_term(-4, scalars.calm_updates);
}

struct HostState {
  static constexpr int64_t kParts = 3;

  StateScalars scalars;
  /// The master weights, then Adam's m, then its v.
  std::vector<float> values;

  int64_t parameters() const { return std::ssize(values) / kParts; }
  std::span<float> weights() { return std::span(values).first(parameters()); }
  std::span<const float> weights() const { return std::span(values).first(parameters()); }
  Digest digest() const { return state_digest(digest_of(values, 0), scalars); }
};

}  // namespace lockstep
