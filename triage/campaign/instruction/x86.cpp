#include "triage/campaign/instruction/x86.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "kernels/support/error.h"

namespace lockstep::campaign::x86 {
namespace {

using Operands = std::span<const ZydisDecodedOperand>;

int number_of(ZydisRegister id) { return static_cast<uint8_t>(ZydisRegisterGetId(id)); }

std::optional<Register> written_by(const ZydisDecodedOperand& operand) {
  if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER || (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0)
    return std::nullopt;
  const ZydisRegister id = operand.reg.value;
  Register written{Register::File::general, number_of(id), 0, operand.size, ZydisRegisterGetString(id)};
  switch (ZydisRegisterGetClass(id)) {
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM: written.file = Register::File::vector; return written;
    case ZYDIS_REGCLASS_MASK:
      written.file = Register::File::mask;
      written.bits = 16;  // The kernels have no more lanes.
      return written;
    case ZYDIS_REGCLASS_GPR8:
      written.first_bit = id >= ZYDIS_REGISTER_AH && id <= ZYDIS_REGISTER_BH ? 8 : 0;
      [[fallthrough]];
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
      written.number = number_of(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, id));
      return written;
    default: return std::nullopt;
  }
}

std::string group_of(const std::string& mnemonic, const ZydisDecodedOperand& operand, const Register& written) {
  if (written.file != Register::File::vector) return written.file == Register::File::mask ? "mask" : "scalar integer";
  for (const char* word : {"mov", "broadcast", "shuf", "unpck", "insert", "extract", "perm", "blend", "align"}) {
    if (mnemonic.find(word) != std::string::npos) return "vector move";
  }
  const bool is_float =
      operand.element_type == ZYDIS_ELEMENT_TYPE_FLOAT32 || operand.element_type == ZYDIS_ELEMENT_TYPE_FLOAT64;
  return is_float ? "float arithmetic" : "vector integer";
}

void add_instruction(Block& block, uintptr_t address, const ZydisDecodedInstruction& decoded, Operands operands) {
  // A repeated one is not done after one step.
  if ((decoded.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0) return;
  const auto reads_memory = [](const ZydisDecodedOperand& o) {
    return o.type == ZYDIS_OPERAND_TYPE_MEMORY && (o.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
  };
  for (const ZydisDecodedOperand& operand : operands) {
    const std::optional<Register> written = written_by(operand);
    if (!written) continue;
    const std::string mnemonic = ZydisMnemonicGetString(decoded.mnemonic);
    block.instructions.push_back({address, mnemonic + (std::ranges::any_of(operands, reads_memory) ? " load" : ""),
                                  group_of(mnemonic, operand, *written), *written});
    return;
  }
}

/// Returns whether the instruction ends the block.
bool end_with(Block& block, uintptr_t address, const ZydisDecodedInstruction& decoded, Operands operands) {
  const ZydisInstructionCategory category = decoded.meta.category;
  const bool is_marker = decoded.mnemonic == ZYDIS_MNEMONIC_INT3;
  if (!is_marker && category != ZYDIS_CATEGORY_COND_BR && category != ZYDIS_CATEGORY_UNCOND_BR &&
      category != ZYDIS_CATEGORY_CALL && category != ZYDIS_CATEGORY_RET)
    return false;
  block.branch = address;
  block.not_taken = address + decoded.length;
  if (is_marker) block.end = Block::End::marker;
  if (is_marker || operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE || operands[0].imm.is_relative == 0) return true;
  block.taken = block.not_taken + operands[0].imm.value.s;
  block.condition = decoded.opcode & 15;
  if (category == ZYDIS_CATEGORY_UNCOND_BR) block.end = Block::End::jump;
  if (category == ZYDIS_CATEGORY_COND_BR && (decoded.opcode >> 4 == 7 || decoded.opcode >> 4 == 8))
    block.end = Block::End::conditional;
  return true;
}

}  // namespace

uintptr_t Block::successor(uint64_t flags) const {
  const auto flag = [&](int bit) { return (flags >> bit & 1) != 0; };
  const bool carry = flag(0), parity = flag(2), zero = flag(6), sign = flag(7), overflow = flag(11);
  const std::array holds = {
      overflow, carry, zero, carry || zero, sign, parity, sign != overflow, zero || sign != overflow};
  return end == End::jump || holds[condition / 2] != (condition % 2 == 1) ? taken : not_taken;
}

const Block& Decoder::block_at(uintptr_t address) {
  const auto [entry, is_new] = blocks_.try_emplace(address);
  if (!is_new) return entry->second;
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all{};
  for (;; address += decoded.length) {
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, reinterpret_cast<const void*>(address),
                                             ZYDIS_MAX_INSTRUCTION_LENGTH, &decoded, all.data())))
      fail(Exit::failed, "Zydis cannot decode the instruction at {:#x}", address);
    const Operands operands(all.data(), decoded.operand_count);
    if (end_with(entry->second, address, decoded, operands)) return entry->second;
    add_instruction(entry->second, address, decoded, operands);
  }
}

}  // namespace lockstep::campaign::x86
