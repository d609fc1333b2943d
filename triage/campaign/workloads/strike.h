// One flipped bit in one tensor: drawing it, and what came of it.
#pragma once

#include "kernels/faults/fault.h"
#include "triage/campaign/workloads/specimen.h"

namespace lockstep::campaign {

/// Numbers that depend on a campaign's seed and a trial's name alone.
class Dice {
 public:
  Dice(int64_t seed, const std::string& trial);
  int64_t below(int64_t count);

 private:
  uint64_t key_;
  int64_t thrown_ = 0;
};

struct Strike {
  Place place;
  int64_t element = 0;
  int bit = 0;

  /// The same fault for the injector, once at `step`.
  Fault as_fault(const std::string& device, int64_t step) const;
  /// Adds where it struck to a trial's record.
  void describe(Value& record) const;
};

/// Evenly: a target, one of its tensors, an element and a bit. Refuses settings that leave no tensor.
Strike draw_strike(const Settings& settings, const Scenario& scenario, const Specimen& specimen, Bits bits, Dice& dice);
/// Runs the specimen with the strike, and adds the outcome to `record`.
void try_strike(const Settings& settings, Specimen& specimen, const Strike& strike, Value& record);

/// The outcome, and for a silent one its size.
Value judge(const Settings& settings, const Specimen& specimen, const Output& output);
Value unrecoverable(const std::string& cause);

}  // namespace lockstep::campaign
