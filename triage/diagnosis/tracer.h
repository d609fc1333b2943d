// Finds the first op that a device gets wrong, when its fault recurs.
//
// Heavy tracing can hide a fault, so nothing is ever traced. A step's ops run undisturbed up to a chosen one, and only
// then is all that is still in memory compared with a witness's. Halving moves that op to the first that is wrong.
#pragma once

#include "trainer/step/stepper.h"
#include "triage/report/diagnosis.h"
#include "triage/run/session.h"

namespace lockstep {

/// The suspect, if it is there, and one or two witnesses. Every member makes the same calls.
struct Comparison {
  Group& group;
  Stepper& stepper;
  const Budget& budget;
  std::optional<int> suspect;
  std::vector<int> witnesses;

  /// What the witnesses' `value` is, unless they differ.
  template <class T>
  std::optional<T> agreed(const T& value) const {
    const std::vector<Bytes> all = group.gather_bytes(pack(value), {});
    return all[witnesses.front()] == all[witnesses.back()] ? std::optional(unpack<T>(all[witnesses.front()]))
                                                           : std::nullopt;
  }
  /// Restores `state`, and gives the ops of `Stepper::script` their inputs.
  void prepare(const HostState& state, int64_t step, int microbatch) const;
};

struct Recurrence {
  /// In `Stepper::script`, if it was found.
  std::optional<size_t> position;
  std::optional<Difference> difference;
  std::vector<Look> looks;
  /// Of the tries that took in the faulty op.
  int64_t wrong = 0;
  int64_t tried = 0;
};

/// Gives up if the fault does not show in `patience` tries. `suspected` is an address that a check has named, or empty.
Recurrence trace_fault(const Comparison& bench, const StateBeforeStep& scene, int microbatch,
                       const std::string& suspected, int64_t patience);

/// The tries within which a fault that has struck so often will very likely strike again.
int64_t patience_for(int64_t wrong, int64_t tried);

}  // namespace lockstep
