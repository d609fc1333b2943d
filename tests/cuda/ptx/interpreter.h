// Runs a kernel's PTX on the host, a warp at a time, and checks bounds, alignment, races and convergence.
#pragma once

#include <optional>
#include <span>

#include "kernels/math/tensor_core.h"
#include "tests/cuda/ptx/kernel.h"
#include "tests/cuda/ptx/races.h"

namespace ptx {

/// Fresh memory is full of this byte, which makes NaNs and negative indices.
constexpr int kPoison = 0xfe;

/// The allocation that an address lies in. Device addresses are host addresses.
struct Allocation {
  uint64_t first = 0, end = 0;
  /// One for each two bytes. Null if races are not looked for.
  History* histories = nullptr;
};

/// Sees what one block does.
class Observer {
 public:
  virtual ~Observer() = default;
  /// For each lane that touches device memory, before `executed`.
  virtual void accessed(uint64_t address, bool writes) = 0;
  virtual void executed(int warp, const Instruction& instruction, const Register* registers) = 0;
  virtual void passed_barrier() = 0;
};

struct Hardware {
  /// Empty if the address lies in none.
  Allocation (*allocation_at)(uint64_t address) = nullptr;
  /// Without them, mma does nothing.
  std::optional<lockstep::BlockRules> blocks = lockstep::kHopperBlocks;
  /// The order in which blocks, and the warps of a block, take turns.
  bool descending = false;
  /// A broken GPU flips these bits in each shuffled word, and in one result of each mma.
  uint32_t shuffle_error = 0, mma_error = 0;
  /// This barrier does nothing, to show that it would be missed.
  const Instruction* dropped_barrier = nullptr;
  Observer* observer = nullptr;
  bool looks_for_races = true;
};

struct Launch {
  const Kernel* kernel = nullptr;
  std::vector<std::byte> parameters;
  uint32_t blocks = 1;
  int threads = kWarp;
  int shared_bytes = 0;
};

/// Both throw a Violation.
void run(const Launch& launch, const Hardware& hardware);
void run_block(const Launch& launch, const Hardware& hardware, uint32_t block);

}  // namespace ptx
