// What is known of a finding beyond its device and step: the op, the bits, how often it comes, and what it did.
#pragma once

#include "triage/evidence/odds.h"
#include "triage/report/difference.h"

namespace lockstep {

/// One run of a step's ops up to `address`, in the search for the first that is wrong.
struct Look {
  int64_t position = 0;
  std::string address;
  int64_t tries = 0;
  bool was_wrong = false;
  auto fields() { return std::tie(position, address, tries, was_wrong); }
};

/// How far a faulty run's weights are from the fault-free ones after a step.
struct Drift {
  int64_t step = 0;
  /// The norm of the difference, over that of the weights.
  double distance = 0;
  /// The share of weights with other bits.
  double changed = 0;
  /// From the run's own checkpoint, with all its faults. Otherwise from replaying this one fault alone.
  bool from_checkpoint = false;
  auto fields() { return std::tie(step, distance, changed, from_checkpoint); }
};

struct Diagnosis {
  /// What placed the fault: "recurrence", "op digests", "tensor digests", "module digests", "state digests" or "check".
  /// Or empty.
  std::string located_by;
  /// If no one op is known: those that best explain which gradients differ.
  std::vector<std::string> candidates;
  std::optional<Difference> difference;
  std::vector<Look> looks;
  /// "steady", "intermittent" or "one-time". Empty if there is too little to tell.
  std::string recurrence;
  /// Of its microbatches if the site is compute, and otherwise of its steps.
  std::optional<Rate> rate;
  std::vector<Drift> drift;
  /// Of a PyTorch job.
  std::string module{};
  auto fields() { return std::tie(located_by, candidates, difference, looks, recurrence, rate, drift, module); }
};

}  // namespace lockstep
