// For a build with no instruction-level trials.
#include "triage/campaign/instruction/instruction.h"

namespace lockstep::campaign {

std::optional<std::string> why_no_instruction_trials() { return "they need x86-64, and a build that found Zydis 4"; }

struct InstructionTrials::Counts {};
InstructionTrials::InstructionTrials() = default;
InstructionTrials::~InstructionTrials() = default;

Value InstructionTrials::census(Specimen&) { fail(Exit::failed, "{}", *why_no_instruction_trials()); }

void InstructionTrials::run(const Settings&, Specimen& specimen, std::optional<int64_t>, Dice&, Value&) {
  census(specimen);
}

}  // namespace lockstep::campaign
