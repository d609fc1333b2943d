#include "tests/cuda/estimate/block_cost.h"

#include <algorithm>
#include <cstring>
#include <unordered_set>

namespace estimate {
namespace {

using ptx::Instruction;
using Kind = Instruction::Kind;

constexpr int kSectorBytes = 32;
// In cycles.
constexpr double kMemoryLatency = 500;
constexpr double kOnChipLatency = 30;
constexpr double kArithmeticLatency = 4;
constexpr double kBranchLatency = 6;

/// About how many machine instructions ptxas makes of one. Moves and parameters become operands.
int weight_of(const Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  if (instruction.kind == Kind::branch) return instruction.guard >= 0 ? 1 : 0;
  if (instruction.kind != Kind::arithmetic) return opcode.starts_with("ld.param") ? 0 : 1;
  const bool is_wide = opcode.ends_with("64") && !opcode.ends_with("f64");
  if (opcode.starts_with("mov") || opcode.starts_with("cvta") || opcode.starts_with("cvt.u") ||
      opcode.ends_with("pred"))
    return 0;
  if (opcode.starts_with("div.rn") || opcode.starts_with("rcp") || opcode.starts_with("sqrt")) return 9;
  if (opcode.starts_with("div") || opcode.starts_with("rem")) return is_wide ? 70 : 19;
  return !is_wide ? 1 : opcode.starts_with("mul") ? 3 : 2;
}

/// Between two branches, an instruction starts as soon as its operands are ready.
struct WarpClock {
  std::vector<double> ready;
  double stretch_began = 0, last_start = 0, copies_land = 0;
  int stretch_instructions = 0;
};

class Counter : public ptx::Observer {
 public:
  explicit Counter(const ptx::Launch& launch)
      : kernel_(*launch.kernel), warps_(launch.threads / ptx::kWarp, {std::vector<double>(kernel_.registers)}) {
    for (const Instruction& instruction : kernel_.code) weights_.push_back(weight_of(instruction));
  }

  void accessed(uint64_t address, bool writes) override {
    last_address_ = address;
    const bool is_new = (writes ? written_ : read_).insert(address / kSectorBytes).second;
    missed_ = missed_ || (is_new && !writes);
  }

  void executed(int number, const Instruction& instruction, const ptx::Register* registers) override {
    WarpClock& warp = warps_[number];
    const int weight = weights_[&instruction - kernel_.code.data()];
    cost_.instructions += weight;
    cost_.mmas += instruction.kind == Kind::mma ? 1 : 0;
    if (instruction.kind == Kind::atomic_increment) {
      cost_.arrivals = last_address_;
      cost_.last_count = registers[instruction.sources[1]].low[0];
    }
    warp.stretch_instructions += weight;

    double start = instruction.kind == Kind::await_copies ? warp.copies_land : 0;
    start = std::max({start, warp.stretch_began, instruction.guard >= 0 ? warp.ready[instruction.guard] : 0});
    for (const int source : instruction.sources) start = std::max(start, warp.ready[source]);
    const bool goes_to_memory = std::exchange(missed_, false) || instruction.kind == Kind::atomic_increment;
    const double latency = goes_to_memory                         ? kMemoryLatency
                           : instruction.kind == Kind::arithmetic ? kArithmeticLatency * std::min(weight, 25)
                                                                  : kOnChipLatency * weight;
    for (const int result : instruction.results) warp.ready[result] = start + latency;
    if (instruction.kind == Kind::start_copy) warp.copies_land = std::max(warp.copies_land, start + latency);
    warp.last_start = std::max(warp.last_start, start);

    if ((instruction.kind == Kind::branch && instruction.guard >= 0) || instruction.kind == Kind::barrier ||
        instruction.kind == Kind::exit) {
      warp.stretch_began =
          std::max(warp.last_start, warp.stretch_began + std::exchange(warp.stretch_instructions, 0)) + kBranchLatency;
    }
  }

  void passed_barrier() override {
    const double latest = now();
    for (WarpClock& warp : warps_) warp.stretch_began = latest;
  }

  void erase_writes() const {
    for (const uint64_t sector : written_) std::memset(reinterpret_cast<void*>(sector * kSectorBytes), 0, kSectorBytes);
  }

  BlockCost cost() const {
    BlockCost all = cost_;
    all.bytes = static_cast<double>(kSectorBytes * (read_.size() + written_.size()));
    all.cycles = now();
    return all;
  }

 private:
  double now() const { return std::ranges::max_element(warps_, {}, &WarpClock::stretch_began)->stretch_began; }

  const ptx::Kernel& kernel_;
  std::vector<WarpClock> warps_;
  std::vector<int> weights_;
  std::unordered_set<uint64_t> read_, written_;
  uint64_t last_address_ = 0;
  bool missed_ = false;
  BlockCost cost_;
};

}  // namespace

BlockCost cost_of_block(const ptx::Launch& launch, ptx::Hardware hardware, uint32_t block) {
  Counter counter(launch);
  hardware.observer = &counter;
  hardware.blocks.reset();
  run_block(launch, hardware, block);
  counter.erase_writes();
  return counter.cost();
}

}  // namespace estimate
