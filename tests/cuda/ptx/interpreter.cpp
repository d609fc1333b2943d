#include "tests/cuda/ptx/interpreter.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/support/format.h"
#include "tests/cuda/ptx/matrices.h"

namespace ptx {
namespace {

using Kind = Instruction::Kind;
constexpr int kCopyBytes = 16;

template <class Visit>
void for_lanes(Lanes lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

template <class Use>
void with_element(const Instruction& instruction, const Use& use) {
  if (instruction.element_bytes == 4) return use(uint32_t{});
  if (instruction.element_bytes == 8) return use(uint64_t{});
  instruction.element_bytes == 2 ? use(uint16_t{}) : use(uint8_t{});
}

/// An asynchronous copy lands as late as it may: when its thread waits for it.
struct Copy {
  int lane;
  uint32_t to;
  std::array<std::byte, kCopyBytes> bytes;
};

struct Warp {
  int number = 0;
  Register* registers = nullptr;
  std::array<int, kWarp> positions{};
  /// `gathered` wait at an instruction that all lanes do together.
  Lanes exited = 0, at_barrier = 0, gathered = 0;
  std::vector<Copy> copies{};

  int thread(int lane) const { return number * kWarp + lane; }
};

/// Kept from launch to launch, since it is large.
struct Workspace {
  std::vector<Register> registers;
  std::vector<History> shared_histories;
  RaceDetector races;
};

class Multiprocessor {
 public:
  Multiprocessor(const Launch& launch, const Hardware& hardware)
      : launch_(launch), hardware_(hardware), kernel_(*launch.kernel), shared_(launch.shared_bytes) {
    const int warps = launch.threads / kWarp;
    space_.registers.resize(std::max<size_t>(space_.registers.size(), static_cast<size_t>(warps) * kernel_.registers));
    space_.shared_histories.resize(std::max(space_.shared_histories.size(), shared_.size() / 2));
    for (int number = 0; number < warps; ++number) {
      Register* registers = &space_.registers[static_cast<size_t>(number) * kernel_.registers];
      warps_.push_back({number, registers});
      for (const auto& [index, value] : kernel_.constants) {
        registers[index].low.fill(static_cast<uint32_t>(value));
        registers[index].high.fill(static_cast<uint32_t>(value >> 32));
      }
      for (int lane = 0; lane < kWarp; ++lane) registers[kThreadRegister].low[lane] = number * kWarp + lane;
    }
    if (hardware.descending) std::ranges::reverse(warps_);
    races_.begin_launch();
  }

  void run_block(uint32_t block) {
    block_ = block;
    std::ranges::fill(shared_, std::byte{kPoison});
    races_.begin_block();
    for (Warp& warp : warps_) {
      warp = {warp.number, warp.registers};
      warp.registers[kBlockRegister].low.fill(block);
    }
    for (;;) {
      for (Warp& warp : warps_) advance(warp);
      if (std::ranges::all_of(warps_, [](const Warp& warp) { return warp.exited == kAllLanes; })) return;
      pass_barrier();
    }
  }

 private:
  [[noreturn, gnu::noinline]] void violate(std::string_view what) const {
    throw Violation(fmt::format("{}, at {} in line {} of {}, block {}", what, current_->opcode, current_->line,
                                kernel_.name, block_));
  }

  void pass_barrier() {
    const int position = warps_[0].positions[0];
    for (Warp& warp : warps_) {
      if (warp.at_barrier != kAllLanes || std::ranges::count(warp.positions, position) != kWarp)
        violate("not all threads of a block reach the same barrier");
      warp.at_barrier = 0;
    }
    races_.pass_barrier();
    if (hardware_.observer != nullptr) hardware_.observer->passed_barrier();
  }

  /// Runs a warp up to a barrier or its end. The lanes that are furthest behind go first, so that they meet again.
  void advance(Warp& warp) {
    for (;;) {
      const Lanes ready = ~(warp.exited | warp.at_barrier | warp.gathered);
      if (ready == 0 && warp.gathered == 0) return;
      if (ready == 0 && warp.at_barrier != 0) violate("some lanes of a warp wait at a barrier, and some for them");
      const bool is_complete = ready == 0;
      const Lanes candidates = is_complete ? std::exchange(warp.gathered, 0) : ready;
      int first = INT32_MAX, second = INT32_MAX;
      Lanes lanes = 0;
      for_lanes(candidates, [&](int lane) { first = std::min(first, warp.positions[lane]); });
      for_lanes(candidates, [&](int lane) {
        if (warp.positions[lane] == first) {
          lanes |= Lanes{1} << lane;
        } else {
          second = std::min(second, warp.positions[lane]);
        }
      });
      if (is_complete && lanes != candidates) violate("the lanes of a warp wait for each other at different places");
      run_lanes(warp, lanes, first, second);
    }
  }

  Lanes guarded(const Warp& warp, const Instruction& instruction, Lanes lanes) const {
    if (instruction.guard < 0) return lanes;
    Lanes holds = 0;
    for (int lane = 0; lane < kWarp; ++lane) holds |= (warp.registers[instruction.guard].low[lane] & 1) << lane;
    return lanes & (instruction.guard_is_negated ? ~holds : holds);
  }

  /// Runs `lanes` from `position` until they part, stop, or reach `limit`.
  void run_lanes(Warp& warp, Lanes lanes, int position, int limit) {
    const auto park = [&](Lanes some, int at) { for_lanes(some, [&](int lane) { warp.positions[lane] = at; }); };
    while (position < limit) {
      const Instruction& instruction = *(current_ = &kernel_.code[position]);
      const Lanes active = guarded(warp, instruction, lanes);
      if (instruction.kind >= Kind::shuffle_by_xor && (lanes | warp.exited) != kAllLanes) {
        warp.gathered |= lanes;
        break;
      }
      execute(warp, instruction, active);
      if (hardware_.observer != nullptr) hardware_.observer->executed(warp.number, instruction, warp.registers);
      ++position;
      if (active == 0) continue;
      if (instruction.kind == Kind::branch && active == lanes) {
        position = instruction.target;
      } else if (instruction.kind == Kind::branch) {
        park(active, instruction.target);
        return park(lanes & ~active, position);
      } else if (instruction.kind == Kind::exit) {
        warp.exited |= active;
        break;
      } else if (instruction.kind == Kind::barrier && &instruction != hardware_.dropped_barrier) {
        warp.at_barrier |= active;
        break;
      }
    }
    park(lanes, position);
  }

  void execute(Warp& warp, const Instruction& instruction, Lanes active) {
    switch (instruction.kind) {
      case Kind::arithmetic: return instruction.arithmetic(warp.registers, instruction, active);
      case Kind::load: return load(warp, instruction, active);
      case Kind::store: return store(warp, instruction, active);
      case Kind::fence: return for_lanes(active, [&](int lane) { races_.fence(warp.thread(lane)); });
      case Kind::atomic_increment:
      case Kind::atomic_or: return for_lanes(active, [&](int lane) { update_atomically(warp, instruction, lane); });
      case Kind::start_copy: return for_lanes(active, [&](int lane) { start_copy(warp, instruction, lane); });
      case Kind::await_copies: return land_copies(warp, active);
      case Kind::shuffle_by_xor:
      case Kind::shuffle_by_index: return shuffle(warp, instruction, active);
      case Kind::load_matrices: return load_matrices(warp, instruction, active);
      case Kind::mma: return multiply(warp, instruction, active);
      case Kind::branch:
      case Kind::exit:
      case Kind::barrier: return;
    }
  }

  /// An atomic access is ordered with others of its kind, which the detector therefore does not see.
  enum class Access : uint8_t { read, write, atomic };

  /// Checks an access, and returns where it lies.
  [[gnu::always_inline]] std::byte* reach(Space space, uint64_t address, int bytes, int alignment, int thread,
                                          Access access) {
    if ((address & (alignment - 1)) != 0) violate("a misaligned address");
    if (space == Space::parameter) {
      if (address + bytes > launch_.parameters.size()) violate("an address outside the parameters");
      return const_cast<std::byte*>(&launch_.parameters[address]);
    }
    const bool is_shared = space == Space::shared;
    if (is_shared && address + bytes > shared_.size()) violate("an address outside shared memory");
    if (!is_shared) {
      if (address < allocation_.first || address >= allocation_.end) allocation_ = hardware_.allocation_at(address);
      if (allocation_.end == 0 || address + bytes > allocation_.end) violate("an address outside all allocations");
      if (hardware_.observer != nullptr) hardware_.observer->accessed(address, access != Access::read);
    }
    if (History* histories = is_shared ? space_.shared_histories.data() : allocation_.histories;
        histories != nullptr && access != Access::atomic && hardware_.looks_for_races) {
      History* first = histories + (is_shared ? address : address - allocation_.first) / 2;
      if (!races_.access({first, static_cast<size_t>(bytes + 1) / 2}, thread, is_shared, access == Access::write))
        violate(is_shared ? "a race in shared memory" : "a race in device memory");
    }
    return is_shared ? &shared_[address] : reinterpret_cast<std::byte*>(address);
  }

  static uint64_t address_of(const Warp& warp, const Instruction& instruction, Space space, int lane) {
    const uint64_t address = warp.registers[instruction.sources[0]].wide(lane) + instruction.offset;
    return space == Space::global ? address : static_cast<uint32_t>(address);
  }

  template <class T>
  void load_as(Warp& warp, const Instruction& instruction, Lanes active) {
    const auto bytes = static_cast<int>(instruction.results.size() * sizeof(T));
    // A third lane that reads the same bytes shows nothing new.
    uint64_t last_address = 0;
    const std::byte* reached = nullptr;
    int readers = 0;
    const auto load_lane = [&](int lane) {
      const uint64_t address = address_of(warp, instruction, instruction.space, lane);
      readers = address == std::exchange(last_address, address) ? readers + 1 : 1;
      if (readers <= 2) reached = reach(instruction.space, address, bytes, bytes, warp.thread(lane), Access::read);
      const std::byte* from = reached;
      for (const int result : instruction.results) {
        T value;
        std::memcpy(&value, std::exchange(from, from + sizeof value), sizeof value);
        const uint64_t wide = instruction.is_signed ? int64_t{static_cast<std::make_signed_t<T>>(value)} : value;
        warp.registers[result].low[lane] = static_cast<uint32_t>(wide);
        warp.registers[result].high[lane] = static_cast<uint32_t>(wide >> 32);
      }
    };
    const auto& addresses = warp.registers[instruction.sources[0]].low;
    if (instruction.space != Space::parameter || active != kAllLanes ||
        std::ranges::count(addresses, addresses[0]) != kWarp)
      return for_lanes(active, load_lane);
    // Most loads are of one parameter by all lanes.
    load_lane(0);
    for (const int result : instruction.results) {
      for (auto* half : {&warp.registers[result].low, &warp.registers[result].high})
        half->fill(uint32_t{half->front()});
    }
  }

  template <class T>
  void store_as(const Warp& warp, const Instruction& instruction, Lanes active) {
    const std::span sources = std::span(instruction.sources).subspan(1);
    const auto bytes = static_cast<int>(sources.size() * sizeof(T));
    for_lanes(active, [&](int lane) {
      std::byte* to = reach(instruction.space, address_of(warp, instruction, instruction.space, lane), bytes, bytes,
                            warp.thread(lane), Access::write);
      for (const int source : sources) {
        const auto value = static_cast<T>(warp.registers[source].wide(lane));
        std::memcpy(std::exchange(to, to + sizeof value), &value, sizeof value);
      }
    });
  }

  void load(Warp& warp, const Instruction& instruction, Lanes active) {
    with_element(instruction, [&]<class T>(T) { load_as<T>(warp, instruction, active); });
  }
  void store(const Warp& warp, const Instruction& instruction, Lanes active) {
    with_element(instruction, [&]<class T>(T) { store_as<T>(warp, instruction, active); });
  }

  void update_atomically(Warp& warp, const Instruction& instruction, int lane) {
    const uint64_t address = address_of(warp, instruction, Space::global, lane);
    auto& word = *reinterpret_cast<uint32_t*>(reach(Space::global, address, 4, 4, warp.thread(lane), Access::atomic));
    const uint32_t operand = warp.registers[instruction.sources[1]].low[lane];
    warp.registers[instruction.results[0]].low[lane] = word;
    word = instruction.kind == Kind::atomic_or ? word | operand : word >= operand ? 0 : word + 1;
    races_.atomic(warp.thread(lane));
  }

  void start_copy(Warp& warp, const Instruction& instruction, int lane) {
    const auto source = [&](int i) { return warp.registers[instruction.sources[i]].wide(lane); };
    const auto bytes = static_cast<uint32_t>(source(3));
    if (source(2) != kCopyBytes || bytes > kCopyBytes) violate("a copy of another size than 16 bytes");
    Copy copy{lane, static_cast<uint32_t>(address_of(warp, instruction, Space::shared, lane)), {}};
    const std::byte* from = reach(Space::global, source(1) + source(4), static_cast<int>(bytes), kCopyBytes,
                                  warp.thread(lane), Access::read);
    std::copy_n(from, bytes, copy.bytes.begin());
    std::memset(reach(Space::shared, copy.to, kCopyBytes, kCopyBytes, warp.thread(lane), Access::write), kPoison,
                kCopyBytes);
    warp.copies.push_back(copy);
  }

  void land_copies(Warp& warp, Lanes active) {
    std::erase_if(warp.copies, [&](const Copy& copy) {
      if ((active >> copy.lane & 1) == 0) return false;
      std::ranges::copy(copy.bytes,
                        reach(Space::shared, copy.to, kCopyBytes, kCopyBytes, warp.thread(copy.lane), Access::write));
      return true;
    });
  }

  void shuffle(Warp& warp, const Instruction& instruction, Lanes active) {
    const auto source = [&](int i) -> const auto& { return warp.registers[instruction.sources[i]].low; };
    const auto words = source(0);
    for_lanes(active, [&](int lane) {
      if (source(2)[lane] != kWarp - 1 || source(3)[lane] != kAllLanes) violate("a shuffle among part of a warp");
      const uint32_t from =
          (instruction.kind == Kind::shuffle_by_xor ? lane ^ source(1)[lane] : source(1)[lane]) % kWarp;
      if ((active >> from & 1) == 0) violate("a shuffle from a lane that takes no part");
      warp.registers[instruction.results[0]].low[lane] = words[from] ^ hardware_.shuffle_error;
    });
  }

  void load_matrices(Warp& warp, const Instruction& instruction, Lanes active) {
    if (active != kAllLanes) violate("part of a warp loads matrices");
    MatrixRows rows;
    for (int lane = 0; lane < kWarp; ++lane) {
      const uint64_t address = address_of(warp, instruction, Space::shared, lane);
      std::memcpy(&rows[lane], reach(Space::shared, address, 16, 16, warp.thread(lane), Access::read), 16);
    }
    distribute_rows(warp.registers, instruction, rows);
  }

  void multiply(Warp& warp, const Instruction& instruction, Lanes active) {
    if (active != kAllLanes) violate("part of a warp multiplies matrices");
    if (hardware_.blocks) multiply_fragments(warp.registers, instruction, *hardware_.blocks);
    warp.registers[instruction.results[0]].low[0] ^= hardware_.mma_error;
  }

  static Workspace& workspace() {
    static Workspace one;
    return one;
  }

  const Launch& launch_;
  const Hardware& hardware_;
  const Kernel& kernel_;
  Workspace& space_ = workspace();
  RaceDetector& races_ = space_.races;
  std::vector<std::byte> shared_;
  std::vector<Warp> warps_;
  Allocation allocation_;
  const Instruction* current_ = nullptr;
  uint32_t block_ = 0;
};

}  // namespace

void run(const Launch& launch, const Hardware& hardware) {
  Multiprocessor multiprocessor(launch, hardware);
  for (uint32_t turn = 0; turn < launch.blocks; ++turn)
    multiprocessor.run_block(hardware.descending ? launch.blocks - 1 - turn : turn);
}

void run_block(const Launch& launch, const Hardware& hardware, uint32_t block) {
  Multiprocessor(launch, hardware).run_block(block);
}

}  // namespace ptx
