#include "tests/cuda/ptx/matrices.h"

#include <algorithm>
#include <bit>

#include "kernels/numbers/storage.h"

namespace ptx {
namespace {

using lockstep::Factor;

/// A row of the left operand or a column of the right, as pairs in the order of k.
struct Line {
  std::array<uint32_t, 8> pairs;

  bool is_zero() const {
    return std::ranges::all_of(pairs, [](uint32_t pair) { return (pair & 0x7fff7fff) == 0; });
  }
  /// Whether it may hold an infinity or a NaN, of either type.
  bool may_be_special() const {
    return std::ranges::any_of(pairs,
                               [](uint32_t p) { return (p & 0x7c00) == 0x7c00 || (p >> 16 & 0x7c00) == 0x7c00; });
  }
  std::array<Factor, 16> factors(bool is_bf16) const {
    std::array<Factor, 16> all;
    for (int k = 0; k < 16; ++k) {
      const auto bits = static_cast<uint16_t>(pairs[k / 2] >> 16 * (k % 2));
      all[k] = is_bf16 ? Factor(lockstep::Type::bf16, lockstep::from_bf16(bits))
                       : Factor(lockstep::Type::fp16, lockstep::from_fp16(bits));
    }
    return all;
  }
};

struct Operand {
  Operand() = default;
  Operand(const Line& line, bool is_bf16) : is_zero(line.is_zero()), may_be_special(line.may_be_special()) {
    static const std::array<Factor, 16> zeros = Line{}.factors(true);
    factors = is_zero ? zeros : line.factors(is_bf16);
  }

  bool is_zero = true, may_be_special = false;
  std::array<Factor, 16> factors;
};

/// The four lanes of `group` hold k from 0 to 7 in one register, and from 8 to 15 in another.
Line line_of(const Register& early, const Register& late, int group) {
  Line line{};
  std::copy_n(&early.low[4 * group], 4, &line.pairs[0]);
  std::copy_n(&late.low[4 * group], 4, &line.pairs[4]);
  return line;
}

}  // namespace

void multiply_fragments(Register* registers, const Instruction& instruction, const lockstep::BlockRules& rules) {
  const auto source = [&](int i) -> const Register& { return registers[instruction.sources[i]]; };
  std::array<Operand, 16> rows;
  std::array<Operand, 8> columns;
  for (int r = 0; r < 16; ++r) rows[r] = {line_of(source(r / 8), source(2 + r / 8), r % 8), instruction.is_bf16};
  for (int c = 0; c < 8; ++c) columns[c] = {line_of(source(4), source(5), c), instruction.is_bf16};
  std::array<std::array<uint32_t, kWarp>, 4> results{};
  for (int i = 0; i < 4; ++i) {
    for (int lane = 0; lane < kWarp; ++lane) {
      const Operand &row = rows[lane / 4 + 8 * (i / 2)], &column = columns[lane % 4 * 2 + i % 2];
      const auto sum = std::bit_cast<float>(source(6 + i).low[lane]);
      // Most of a small test's tiles are padding, and a block of zeros changes no sum but -0.
      const bool is_idle = (row.is_zero || column.is_zero) && !row.may_be_special && !column.may_be_special;
      results[i][lane] =
          std::bit_cast<uint32_t>(is_idle ? sum + 0.F : add_chain(rules, row.factors, column.factors, sum));
    }
  }
  for (int i = 0; i < 4; ++i) registers[instruction.results[i]].low = results[i];
}

void distribute_rows(Register* registers, const Instruction& instruction, const MatrixRows& rows) {
  for (int matrix = 0; matrix < 4; ++matrix) {
    const auto element = [&](int row, int column) -> uint32_t {
      return instruction.is_transposed ? rows[8 * matrix + column][row] : rows[8 * matrix + row][column];
    };
    for (int lane = 0; lane < kWarp; ++lane) {
      registers[instruction.results[matrix]].low[lane] =
          element(lane / 4, lane % 4 * 2) | element(lane / 4, lane % 4 * 2 + 1) << 16;
    }
  }
}

}  // namespace ptx
