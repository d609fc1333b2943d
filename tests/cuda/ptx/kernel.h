// Kernels as the interpreter holds them, read from PTX. It knows the instructions that nvcc makes of Lockstep's
// kernels, and refuses any other by name.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ptx {

constexpr int kWarp = 32;
/// A bit for each lane.
using Lanes = uint32_t;
constexpr Lanes kAllLanes = ~Lanes{0};

/// What the PTX manual forbids or leaves undefined, or the interpreter does not know.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One register of a warp. Only 64-bit values use `high`. A predicate is 0 or 1.
struct alignas(64) Register {
  std::array<uint32_t, kWarp> low, high;

  uint64_t wide(int lane) const { return uint64_t{high[lane]} << 32 | low[lane]; }
};

/// Registers that every kernel has.
enum FixedRegister : int { kThreadRegister, kBlockRegister, kCarryRegister, kFixedRegisters };

enum class Space : uint8_t { global, shared, parameter };

struct Instruction;
/// Computes the results of the `active` lanes.
using Arithmetic = void (*)(Register* registers, const Instruction& instruction, Lanes active);

struct Instruction {
  enum class Kind : uint8_t {
    arithmetic,
    load,
    store,
    branch,
    exit,
    barrier,
    fence,
    atomic_increment,
    atomic_or,
    start_copy,
    await_copies,
    // All lanes of a warp do these together.
    shuffle_by_xor,
    shuffle_by_index,
    load_matrices,
    mma,
  };

  Kind kind = Kind::arithmetic;
  Arithmetic arithmetic = nullptr;
  /// Registers. A constant has one of its own, and an address is the first source.
  std::vector<int> results, sources;
  int guard = -1;
  bool guard_is_negated = false;

  Space space = Space::global;
  int element_bytes = 0;
  bool is_signed = false;
  int64_t offset = 0;

  int target = 0;
  bool is_transposed = false;
  bool is_bf16 = false;
  std::string opcode;
  int line = 0;
};

struct Kernel {
  std::string name;
  /// A kernel has one parameter, a struct.
  int parameter_bytes = 0;
  int most_threads = 1024;
  int registers = kFixedRegisters;
  std::map<int, uint64_t> constants;
  std::vector<Instruction> code;
};

/// The text of each kernel of a module, by its name. Reading all that a program has would take too long.
std::map<std::string, std::string_view> split_module(std::string_view module);
Kernel parse_kernel(std::string_view text);

/// Null if `opcode` is no arithmetic that the interpreter knows.
Arithmetic arithmetic_of(const std::string& opcode);

}  // namespace ptx
