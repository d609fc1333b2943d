// This process's own x86-64 code, decoded. Zydis stays behind this file.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace lockstep::campaign::x86 {

struct Register {
  enum class File : uint8_t { general, vector, mask };
  File file = File::general;
  /// As it is encoded.
  int number = 0;
  int first_bit = 0;
  /// Of what the instruction computes, which for a scalar float is less than the register has.
  int bits = 0;
  std::string name;
};

struct Instruction {
  uintptr_t address = 0;
  /// Its class: the mnemonic, and whether it loads.
  std::string name;
  std::string group;
  Register written;
};

/// Code that runs straight through to one branch.
struct Block {
  enum class End : uint8_t { conditional, jump, other, marker };

  /// Those that write a register other than the flags.
  std::vector<Instruction> instructions;
  uintptr_t branch = 0;
  End end = End::other;
  uintptr_t taken = 0;
  uintptr_t not_taken = 0;
  /// The low four bits of a conditional jump's opcode.
  int condition = 0;

  uintptr_t successor(uint64_t flags) const;
};

class Decoder {
 public:
  const Block& block_at(uintptr_t address);

 private:
  std::unordered_map<uintptr_t, Block> blocks_;
};

}  // namespace lockstep::campaign::x86
