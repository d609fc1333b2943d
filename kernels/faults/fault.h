// The description of an injected fault, as LOCKSTEP_FAULTS lists them. docs/faults.md explains each field.
#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "kernels/ops/ops.h"
#include "kernels/support/text.h"
#include "kernels/support/value.h"

namespace lockstep {

enum class Effect { flip, stuck0, stuck1, zero, random, nan, scale };

/// Of the GPU instructions that write a register.
enum class InstructionClass : uint8_t { fp32, fp64, tensor_core, integer, predicate, load, conversion, move };
inline constexpr std::array kInstructionClasses = {"fp32",      "fp64", "tensor-core", "integer",
                                                   "predicate", "load", "conversion",  "move"};

struct Fault {
  /// FILE:LINE, for errors.
  std::string place;
  std::string device;
  std::string op;
  Effect effect = Effect::flip;
  /// For `scale`.
  double factor = 10;
  /// Empty: one drawn at random.
  std::vector<int64_t> bits;
  std::optional<int64_t> element;
  int64_t length = 1;
  int64_t stride = 0;
  std::optional<std::pair<double, double>> range;
  StepRange steps;
  double probability = 1;
  int64_t count = std::numeric_limits<int64_t>::max();
  std::optional<int64_t> seed;
  std::string peer;
  /// It hides unless this many ops have run since the device was last read or traced.
  int64_t busy = 0;

  /// With this, it strikes the register that a GPU instruction writes, and not the op's output.
  std::optional<InstructionClass> instruction;
  std::string kernel = "*";
  std::optional<int64_t> instance;
  std::optional<int64_t> lane;
  int64_t word = 0;
  bool permanent = false;
};

std::vector<Fault> parse_faults(const Value& list, const std::string& source);

/// Refuses a fault that could never strike any of `ops`: a drill that injects nothing would pass for a success.
void check_faults_apply(const std::vector<Fault>& faults, const std::vector<Op>& ops);

}  // namespace lockstep
