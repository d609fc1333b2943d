// The training state outside a device: as a source that is read by range, or whole in host memory.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "kernels/cpu/cpu.h"

namespace lockstep {

struct StateScalars {
  /// Applied updates. Skipped steps do not count.
  int64_t updates = 0;
  float loss_scale = 1;
  /// Updates since the loss scale last changed. Always 0 without loss scaling.
  int64_t calm_updates = 0;
  auto fields() { return std::tie(updates, loss_scale, calm_updates); }
};

/// `values` is the digest of the weights and both moments as one array.
inline Digest state_digest(Digest values, const StateScalars& scalars) {
  return values + digest_term(-2, scalars.updates) + digest_term(-3, canonical_bits(scalars.loss_scale)) +
         digest_term(-4, scalars.calm_updates);
}

/// A range of the flat parameter space.
struct Span {
  int64_t first = 0;
  int64_t count = 0;

  int64_t end() const { return first + count; }
  bool operator==(const Span&) const = default;
  auto fields() { return std::tie(first, count); }
};

/// It lies in `a`, also when it is empty.
inline Span overlap(Span a, Span b) {
  const int64_t first = std::clamp(b.first, a.first, a.end());
  return {first, std::clamp(b.end(), first, a.end()) - first};
}

/// Shards are whole blocks, so the last ones may be short or empty.
inline int64_t shard_size_for(int64_t parameters, int64_t shards) {
  return round_up(divide_up(parameters, shards), kBlock);
}

/// Gives `values` that part of the state for that span of the parameters.
using StateReader = std::function<void(int64_t part, Span, std::span<float> values)>;

/// A state that is made or read as it is asked for, so that nobody need hold all of it.
struct StateSource {
  StateScalars scalars;
  int64_t parameters = 0;
  StateReader read;
  /// Of all the master weights, if it is known beforehand.
  std::optional<Digest> weights_digest{};
  /// In place of all that: the file of a state which only its own workload can read.
  std::string snapshot{};

  /// For those who use the weights without a ledger to hold them against. `digest` is of all that they have read.
  void check_weights(Digest digest, const std::string& name) const {
    if (weights_digest.value_or(digest) != digest)
      fail(Exit::damaged, "{}: did not give its weights when it was read", name);
  }
};

struct HostState {
  static constexpr int64_t kParts = 3;

  StateScalars scalars;
  /// The master weights, then Adam's m, then its v.
  std::vector<float> values;

  int64_t parameters() const { return std::ssize(values) / kParts; }
  std::span<float> part(int64_t number) { return std::span(values).subspan(number * parameters(), parameters()); }
  std::span<float> weights() { return std::span(values).first(parameters()); }
  std::span<const float> weights() const { return std::span(values).first(parameters()); }
  Digest digest() const { return state_digest(digest_on_host(values, 0), scalars); }

  /// It refers to this copy.
  operator StateSource() const {
    return {scalars, parameters(), [this](int64_t part, Span span, std::span<float> out) {
              std::copy_n(values.begin() + part * parameters() + span.first, span.count, out.begin());
            }};
  }
};

/// Calls `visit(chunk)` over a span, in pieces small enough to pass between ranks.
template <class Visit>
void for_chunks(Span span, const Visit& visit) {
  constexpr int64_t kChunk = 1 << 20;
  for (int64_t first = span.first; first < span.end(); first += kChunk) visit(overlap(span, {first, kChunk}));
}

/// Calls `visit(part, chunk)` over a span of each part of the state.
template <class Visit>
void for_state_chunks(Span span, const Visit& visit) {
  for (int64_t part = 0; part < HostState::kParts; ++part) for_chunks(span, [&](Span chunk) { visit(part, chunk); });
}

inline HostState read_whole(const StateSource& source) {
  HostState state{source.scalars, std::vector<float>(HostState::kParts * source.parameters)};
  for (int64_t part = 0; part < HostState::kParts; ++part) source.read(part, {0, source.parameters}, state.part(part));
  return state;
}

}  // namespace lockstep
