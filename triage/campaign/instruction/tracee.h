// A child under ptrace, followed from branch to branch. Stepping through each instruction would take a hundred times
// as long.
#pragma once

#include <sys/user.h>

#include <map>

#include "triage/campaign/instruction/child.h"
#include "triage/campaign/instruction/x86.h"

namespace lockstep::campaign {

class Tracee {
 public:
  /// The child runs `prepare`, then `traced`, at the start of which it now stands, and then `conclude`.
  Tracee(x86::Decoder& decoder, const std::function<void()>& prepare, const std::function<void()>& traced,
         const std::function<std::string()>& conclude);

  /// Runs on until `picks` is true of an instruction, executes that one, and returns it. Null if `traced` ends first.
  const x86::Instruction* run_through(const std::function<bool(const x86::Instruction&)>& picks);
  /// Whether a general register holds an address of the child's memory.
  bool holds_address(const x86::Register& written) const;
  void flip(const x86::Register& written, int bit);
  Child::End finish(double most_seconds);

 private:
  void resume(bool one_step);
  void run_to(uintptr_t address);
  void put_byte(uintptr_t address, uint8_t byte) const;
  void clear_trap(uintptr_t address);

  x86::Decoder& decoder_;
  Child child_;
  user_regs_struct registers_{};
  /// The bytes that traps have replaced.
  std::map<uintptr_t, uint8_t> traps_;
};

}  // namespace lockstep::campaign
