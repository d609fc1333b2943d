// Instruction-level trials: a bit flips in the register that one executed instruction has just written.
#pragma once

#include "triage/campaign/workloads/strike.h"

namespace lockstep::campaign {

/// Why this build or machine cannot run them, if it cannot.
std::optional<std::string> why_no_instruction_trials();

class InstructionTrials {
 public:
  InstructionTrials();
  ~InstructionTrials();

  /// The specimen must be on a CPU back end with one thread. Returns its classes of instruction, in the order of their
  /// ranks, each with its `name`, `group` and `count` of executions.
  Value census(Specimen& specimen);
  /// Draws evenly among all executions, or among those of the class of that rank. Adds the outcome to `record`.
  void run(const Settings& settings, Specimen& specimen, std::optional<int64_t> class_rank, Dice& dice, Value& record);

 private:
  struct Counts;
  std::unique_ptr<Counts> counts_;
};

}  // namespace lockstep::campaign
