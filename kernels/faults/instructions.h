// Runs an op on a GPU with a fault in one of its kernels' instructions. cuBLASLt's kernels are out of reach.
#pragma once

#include "kernels/faults/ptx.h"
#include "kernels/ops/op_list.h"

namespace lockstep {

/// An execution of an instruction, by one thread.
struct InstructionInstance {
  /// Among the op's launches of matching kernels.
  int64_t launch = 0;
  std::string kernel{};
  PtxStrike strike{};
  PtxSite site{};
};

class InstructionInjector {
 public:
  using Counts = std::array<int64_t, kInstructionClasses.size()>;

  explicit InstructionInjector(Backend& backend) : backend_(backend) {}

  // In each, only the kernels and the lane that `fault` names take part. The first two leave memory as it was.

  /// The executions of each class.
  Counts count(const Op& op, const Fault& fault);
  /// Execution `instance` of the fault's class, counted by launch, then by thread, then in order, and wrapping round.
  std::optional<InstructionInstance> find(const Op& op, const Fault& fault, int64_t instance);
  /// Strikes that execution, or without one every execution in the fault's lane.
  void run(const Op& op, const Fault& fault, const std::vector<int64_t>& bits, const InstructionInstance* instance);

 private:
  using Visit = std::function<void(int64_t launch, const KernelLaunch&, const PtxKernel&)>;
  void intercept(const Op& op, const Fault& fault, const Visit& visit);
  void rehearse(const Op& op, const Fault& fault, const Visit& visit);
  /// For each thread and class.
  std::vector<uint32_t> run_counting(const KernelLaunch& launch, const PtxKernel& kernel, const Fault& fault);
  Tensor words(int64_t count);

  Backend& backend_;
  Buffers buffers_;
  Tensor words_;
  std::map<std::string, PtxKernel> kernels_;
};

}  // namespace lockstep
