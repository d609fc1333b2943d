// One fault in one element of a tensor: drawing it, and what came of it.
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
  std::vector<int64_t> bits;
  Effect effect = Effect::flip;

  /// The same fault for the injector, once at `step`.
  Fault as_fault(const std::string& device, int64_t step) const;
  /// Adds where it struck to a trial's record.
  void describe(Value& record) const;
};

/// Evenly: a target, one of its tensors, an element and a bit. Refuses settings that leave no tensor.
Strike draw_strike(const Settings& settings, const Scenario& scenario, const Specimen& specimen, const Damage& damage,
                   Dice& dice);
/// Of a value of so many bits, whose exponent has `exponent_bits`. A chosen bit that it lacks wraps round.
std::vector<int64_t> draw_bits(const Damage& damage, int64_t width, int64_t exponent_bits, Dice& dice);
/// Adds them to a trial's record.
void describe_bits(const std::vector<int64_t>& bits, Effect effect, Value& record);
/// Runs the specimen with the strike, and adds the outcome to `record`.
void try_strike(const Settings& settings, Specimen& specimen, const Strike& strike, Value& record);

/// The outcome, and for a silent one its size.
Value judge(const Settings& settings, const Specimen& specimen, const Output& output);
Value unrecoverable(const std::string& cause);

}  // namespace lockstep::campaign
