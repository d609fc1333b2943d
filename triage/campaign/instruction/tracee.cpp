#include "triage/campaign/instruction/tracee.h"

#include <cpuid.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "kernels/support/error.h"

namespace lockstep::campaign {
namespace {

constexpr uint8_t kTrap = 0xcc;
using Registers = user_regs_struct;
/// In the order of their encodings.
constexpr std::array kGeneral = {&Registers::rax, &Registers::rcx, &Registers::rdx, &Registers::rbx,
                                 &Registers::rsp, &Registers::rbp, &Registers::rsi, &Registers::rdi,
                                 &Registers::r8,  &Registers::r9,  &Registers::r10, &Registers::r11,
                                 &Registers::r12, &Registers::r13, &Registers::r14, &Registers::r15};

void check(long status) {
  if (status < 0) fail(Exit::failed, "ptrace failed: {}", std::generic_category().message(errno));
}

/// Where a byte of a register lies in the XSAVE area: the component, and the offset.
std::pair<int, size_t> saved_at(const x86::Register& r, int byte) {
  const auto in = [](int component, int offset) {
    unsigned size = 0, start = 0, unused = 0;
    __cpuid_count(0xd, component, size, start, unused, unused);
    return std::pair(component, size_t{start} + offset);
  };
  if (r.file == x86::Register::File::mask) return in(5, 8 * r.number + byte);
  if (r.number >= 16) return in(7, 64 * (r.number - 16) + byte);
  if (byte >= 32) return in(6, 32 * r.number + byte - 32);
  if (byte >= 16) return in(2, 16 * r.number + byte - 16);
  return {1, 160 + 16 * r.number + byte};
}

/// Not inlined, so that the two markers have nothing but the call between them.
[[gnu::noinline]] void between_markers(const std::function<void()>& traced) {
  asm volatile("int3" ::: "memory");
  traced();
  asm volatile("int3" ::: "memory");
}

}  // namespace

Tracee::Tracee(x86::Decoder& decoder, const std::function<void()>& prepare, const std::function<void()>& traced,
               const std::function<std::string()>& conclude)
    : decoder_(decoder), child_([&] {
        prepare();
        check(ptrace(PTRACE_TRACEME, 0, nullptr, nullptr));
        between_markers(traced);
        return conclude();
      }) {
  if (const int status = child_.next_status(); !WIFSTOPPED(status) || WSTOPSIG(status) != SIGTRAP) {
    fail(Exit::failed,
         "instruction-level trials need ptrace, which this system forbids (see kernel.yama.ptrace_scope, or the "
         "container's rights); instruction.trials=0 leaves them out");
  }
  check(ptrace(PTRACE_GETREGS, child_.id(), nullptr, &registers_));
}

void Tracee::put_byte(uintptr_t address, uint8_t byte) const {
  const uintptr_t word = address / 8 * 8;
  const uint64_t shift = address % 8 * 8;
  const auto old = static_cast<uint64_t>(ptrace(PTRACE_PEEKTEXT, child_.id(), word, nullptr));
  check(ptrace(PTRACE_POKETEXT, child_.id(), word, (old & ~(uint64_t{0xff} << shift)) | uint64_t{byte} << shift));
}

void Tracee::clear_trap(uintptr_t address) {
  if (const auto trap = traps_.extract(address)) put_byte(address, trap.mapped());
}

void Tracee::resume(bool one_step) {
  check(ptrace(PTRACE_SETREGS, child_.id(), nullptr, &registers_));
  check(ptrace(one_step ? PTRACE_SINGLESTEP : PTRACE_CONT, child_.id(), nullptr, nullptr));
  int status = child_.next_status();
  // Such as a terminal's change of size, which reaches the whole process group.
  while (WIFSTOPPED(status) &&
         (WSTOPSIG(status) == SIGWINCH || WSTOPSIG(status) == SIGCONT || WSTOPSIG(status) == SIGSTOP)) {
    check(ptrace(one_step ? PTRACE_SINGLESTEP : PTRACE_CONT, child_.id(), nullptr, nullptr));
    status = child_.next_status();
  }
  require(WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP, "a child runs on until its fault");
  check(ptrace(PTRACE_GETREGS, child_.id(), nullptr, &registers_));
}

/// The child is a copy of this process, so its code can be read here.
void Tracee::run_to(uintptr_t address) {
  if (registers_.rip == address) return;
  if (traps_.try_emplace(address, *reinterpret_cast<const uint8_t*>(address)).second) put_byte(address, kTrap);
  resume(false);
  require(--registers_.rip == address, "a block runs to its end");
}

const x86::Instruction* Tracee::run_through(const std::function<bool(const x86::Instruction&)>& picks) {
  while (true) {
    const x86::Block& block = decoder_.block_at(registers_.rip);
    if (const auto picked = std::ranges::find_if(block.instructions, std::cref(picks));
        picked != block.instructions.end()) {
      run_to(picked->address);
      while (!traps_.empty()) clear_trap(traps_.begin()->first);
      resume(true);
      return &*picked;
    }
    if (block.end == x86::Block::End::marker) return nullptr;
    run_to(block.branch);
    if (block.end != x86::Block::End::other) {
      registers_.rip = block.successor(registers_.eflags);
    } else {
      clear_trap(block.branch);
      resume(true);
    }
  }
}

bool Tracee::holds_address(const x86::Register& written) const {
  if (written.file != x86::Register::File::general || written.bits != 64) return false;
  errno = 0;
  ptrace(PTRACE_PEEKDATA, child_.id(), registers_.*kGeneral.at(written.number) / 8 * 8, nullptr);
  return errno == 0;
}

void Tracee::flip(const x86::Register& written, int bit) {
  if (written.file == x86::Register::File::general) {
    registers_.*kGeneral.at(written.number) ^= uint64_t{1} << (written.first_bit + bit);
    return check(ptrace(PTRACE_SETREGS, child_.id(), nullptr, &registers_));
  }
  constexpr size_t kComponentsInUse = 512;
  std::vector<uint8_t> area(1 << 14);
  iovec span{area.data(), area.size()};
  check(ptrace(PTRACE_GETREGSET, child_.id(), NT_X86_XSTATE, &span));
  const auto [component, offset] = saved_at(written, bit / 8);
  area.at(offset) ^= 1 << bit % 8;
  area[kComponentsInUse] |= 1 << component;
  check(ptrace(PTRACE_SETREGSET, child_.id(), NT_X86_XSTATE, &span));
}

Child::End Tracee::finish(double most_seconds) {
  check(ptrace(PTRACE_CONT, child_.id(), nullptr, nullptr));
  Child::End end = child_.wait(most_seconds);
  if (end.cause != "illegal instruction") return end;
  // Unless it is one, that was the second marker.
  siginfo_t signal{};
  if (ptrace(PTRACE_GETSIGINFO, child_.id(), nullptr, &signal) < 0 || signal.si_signo != SIGTRAP) return end;
  check(ptrace(PTRACE_CONT, child_.id(), nullptr, nullptr));
  return child_.wait(most_seconds);
}

}  // namespace lockstep::campaign
