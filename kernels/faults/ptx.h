// Rewrites the PTX of one kernel, so that it counts its instructions, or spoils what some of them write.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/faults/fault.h"

namespace lockstep {

/// An instruction that writes a register.
struct PtxSite {
  std::string opcode;
  InstructionClass kind{};
  /// Each register that it writes, with its bits. A predicate has one.
  std::vector<std::pair<std::string, int>> results{};
};

/// What a rewritten kernel does to the instructions of one class.
struct PtxStrike {
  InstructionClass kind{};
  /// In the grid, and which of that thread's executions of the class. Without a thread: every execution, in `lane`.
  std::optional<int64_t> thread{};
  int64_t execution = 0;
  int64_t lane = 0;
  /// Which of the registers that the instruction writes, and which of its bits. Both wrap round.
  int64_t word = 0;
  std::vector<int64_t> bits{};
  Effect effect = Effect::flip;
};

class PtxKernel {
 public:
  /// `module` has one kernel, whose blocks have so many `threads`.
  PtxKernel(const std::string& module, int threads);

  const std::vector<PtxSite>& sites() const { return sites_; }
  /// Each thread ends by storing, at `address`, a 32-bit count of its executions of each class.
  std::string counting(uint64_t address) const;
  /// With a thread, the number of the site that is struck is stored at `address`.
  std::string striking(const PtxStrike& strike, uint64_t address) const;

 private:
  struct Line {
    std::string text;
    /// Such as "@%p1 ".
    std::string guard{};
    std::optional<size_t> site{};
    bool returns = false;
  };

  std::string rewritten(const std::string& start, const std::function<std::string(const Line&)>& rewrite) const;

  int threads_;
  std::vector<Line> lines_;
  std::vector<PtxSite> sites_;
  /// The line after the last declaration of registers.
  size_t body_ = 0;
};

}  // namespace lockstep
