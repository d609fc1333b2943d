// How a step of a PyTorch job stands in a StepRecord, and where two accounts of one step part.
//
// Microbatch r is all that rank r computed. Its `ops` are the rank's events: the digests of what it computed, sent and
// received, in order. docs/formats.md has the other fields.
#pragma once

#include "trainer/workload/finding.h"

namespace lockstep {

/// The letters by which the Python package tells the kinds of event. `noise` is a sent or received one that has been
/// seen to differ and change nothing.
enum class Event : char { computed = 'c', sent = 's', received = 'r', memory = 'm', update = 'u', noise = 'n' };

/// The ranks' own digests of a state: one replica each, or one shard each.
struct JobState {
  std::vector<Replica> ranks;
  bool is_sharded = false;

  /// Each of `replicas` is [state, weights].
  static JobState of(const std::vector<Value>& replicas, bool is_sharded);
  static JobState after(const StepRecord& record);
  /// Of all shards, or that which most replicas have.
  Digest digest() const;
  bool is_everywhere(Digest state) const;
};

/// `measured` has what each rank's Python gave.
StepRecord job_step(int64_t step, const std::vector<Value>& measured, const JobState& before, Digest previous_chain);

/// Whether all computed the same and reached the same state. What they only exchanged, such as a timing, may differ.
bool same_work(const StepRecord& a, const StepRecord& b);

/// The first event of a rank that differs from another account's.
struct Departure {
  int rank = 0;
  size_t event = 0;
  Site site = Site::compute;
  /// What that event is in the other account, unless it has ended before.
  std::optional<Digest> digest{};
};

/// Those ranks of `other` that went their own way. One whose first difference came from another rank is left out.
/// `kinds` are of each rank's events in `known`.
std::vector<Departure> departures(const StepRecord& known, const std::vector<std::string>& kinds,
                                  const StepRecord& other);

}  // namespace lockstep
