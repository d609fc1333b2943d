// The instructions that only compute. Each is a function of one lane's operands, and the table makes a loop of it.
//
// There is no approximate, flushing or unrounded floating-point form here, so a kernel with one cannot run.
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <unordered_map>

#include "kernels/numbers/storage.h"
#include "kernels/support/format.h"
#include "tests/cuda/ptx/kernel.h"

namespace ptx {
namespace {

template <class T>
T read(const Register& r, int lane) {
  if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(r.wide(lane));
  } else if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(r.low[lane]);
  } else {
    return static_cast<T>(r.low[lane]);
  }
}

template <class T>
void write(Register& r, int lane, T value) {
  if constexpr (sizeof(T) == 8) {
    r.low[lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(value));
    r.high[lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(value) >> 32);
  } else if constexpr (sizeof(T) == 4) {
    r.low[lane] = std::bit_cast<uint32_t>(value);
  } else {
    r.low[lane] = static_cast<uint32_t>(value);
  }
}

void keep(Register& to, const Register& from, Lanes active, bool is_wide) {
  if (active == kAllLanes) {
    to.low = from.low;
    if (is_wide) to.high = from.high;
    return;
  }
  for (int lane = 0; lane < kWarp; ++lane) to.low[lane] = (active >> lane & 1) != 0 ? from.low[lane] : to.low[lane];
  if (!is_wide) return;
  for (int lane = 0; lane < kWarp; ++lane) to.high[lane] = (active >> lane & 1) != 0 ? from.high[lane] : to.high[lane];
}

/// All lanes compute, which the host does in vectors, and the active ones keep the result. A pair is two results.
template <class F, class Result, class... Operands, size_t... I>
void apply(Register* registers, const Instruction& instruction, Lanes active, std::index_sequence<I...>) {
  const std::array<const Register*, sizeof...(I)> sources = {&registers[instruction.sources[I]]...};
  Register first, second;
  for (int lane = 0; lane < kWarp; ++lane) {
    const Result result = F()(read<Operands>(*sources[I], lane)...);
    if constexpr (std::is_arithmetic_v<Result>) {
      write(first, lane, result);
    } else {
      write(first, lane, result.first);
      write(second, lane, result.second);
    }
  }
  if constexpr (std::is_arithmetic_v<Result>) {
    keep(registers[instruction.results[0]], first, active, sizeof(Result) == 8);
  } else {
    keep(registers[instruction.results[0]], first, active, sizeof(typename Result::first_type) == 8);
    if (instruction.results.size() > 1) keep(registers[instruction.results[1]], second, active, false);
  }
}

template <class F, class Result, class... Operands>
Arithmetic loop_of(Result (F::*)(Operands...) const) {
  return [](Register* registers, const Instruction& instruction, Lanes active) {
    apply<F, Result, Operands...>(registers, instruction, active, std::index_sequence_for<Operands...>());
  };
}

/// A GPU's NaN, which differs from the host's.
float like_gpu(float x) { return x == x ? x : std::bit_cast<float>(0x7fffffff); }
double like_gpu(double x) { return x; }

class Table {
 public:
  Table() {
    add_bits<uint16_t, int16_t>("16");
    add_bits<uint32_t, int32_t>("32");
    add_bits<uint64_t, int64_t>("64");
    add_integers<uint16_t, uint32_t>("u16");
    add_integers<int16_t, int32_t>("s16");
    add_integers<uint32_t, uint64_t>("u32");
    add_integers<int32_t, int64_t>("s32");
    add_integers<uint64_t, unsigned __int128>("u64");
    add_integers<int64_t, __int128>("s64");
    add_floats<float>("f32");
    add_floats<double>("f64");
    add_conversions();
    add_others();
  }

  Arithmetic find(const std::string& opcode) const { return loops_.contains(opcode) ? loops_.at(opcode) : nullptr; }

 private:
  template <class F>
  void add(const std::string& opcode, F) {
    loops_[opcode] = loop_of(&F::operator());
  }
  /// For an instruction that does the same whatever the letter of its type.
  template <class F>
  void add_for(std::string_view letters, const std::string& name, const std::string& width, F function) {
    for (const char letter : letters) add(fmt::format("{}.{}{}", name, letter, width), function);
  }

  template <class U, class S>
  void add_bits(const std::string& width) {
    using Promoted = std::common_type_t<U, unsigned>;
    constexpr uint32_t kBits = 8 * sizeof(U);
    add_for("busf", "mov", width, [](U a) { return a; });
    add_for("busf", "selp", width, [](U a, U b, uint32_t p) -> U { return p != 0 ? a : b; });
    add_for("us", "add", width, [](U a, U b) -> U { return a + b; });
    add_for("us", "sub", width, [](U a, U b) -> U { return a - b; });
    add_for("us", "mul.lo", width, [](U a, U b) -> U { return Promoted{a} * b; });
    add_for("us", "mad.lo", width, [](U a, U b, U c) -> U { return Promoted{a} * b + c; });
    add_for("s", "neg", width, [](U a) -> U { return 0 - a; });
    add_for("b", "and", width, [](U a, U b) -> U { return a & b; });
    add_for("b", "or", width, [](U a, U b) -> U { return a | b; });
    add_for("b", "xor", width, [](U a, U b) -> U { return a ^ b; });
    add_for("b", "not", width, [](U a) -> U { return ~a; });
    add_for("b", "shl", width, [](U a, uint32_t n) -> U { return n < kBits ? Promoted{a} << n : 0; });
    add_for("bu", "shr", width, [](U a, uint32_t n) -> U { return n < kBits ? a >> n : 0; });
    add_for("s", "shr", width, [](S a, uint32_t n) -> S { return a >> std::min(n, kBits - 1); });
    add_for("bus", "setp.eq", width, [](U a, U b) { return a == b; });
    add_for("bus", "setp.ne", width, [](U a, U b) { return a != b; });
  }

  template <class T, class Wide>
  void add_integers(const std::string& type) {
    add_order<T>(type);
    add("min." + type, [](T a, T b) -> T { return a < b ? a : b; });
    add("max." + type, [](T a, T b) -> T { return a < b ? b : a; });
    add("mul.hi." + type, [](T a, T b) { return static_cast<T>(Wide{a} * b >> 8 * sizeof(T)); });
    if constexpr (sizeof(T) < 8) add("mul.wide." + type, [](T a, T b) -> Wide { return Wide{a} * b; });
    // A GPU does not trap, and nor may an idle lane's junk make the host do so.
    add("div." + type, [](T a, T b) { return static_cast<T>(b == 0 ? -1 : Wide{a} / b); });
    add("rem." + type, [](T a, T b) { return static_cast<T>(b == 0 ? -1 : Wide{a} % b); });
  }

  template <class T>
  void add_order(const std::string& type) {
    add("setp.lt." + type, [](T a, T b) { return a < b; });
    add("setp.le." + type, [](T a, T b) { return a <= b; });
    add("setp.gt." + type, [](T a, T b) { return a > b; });
    add("setp.ge." + type, [](T a, T b) { return a >= b; });
  }

  template <class T>
  void add_floats(const std::string& type) {
    add("add.rn." + type, [](T a, T b) { return like_gpu(a + b); });
    add("sub.rn." + type, [](T a, T b) { return like_gpu(a - b); });
    add("mul.rn." + type, [](T a, T b) { return like_gpu(a * b); });
    add("div.rn." + type, [](T a, T b) { return like_gpu(a / b); });
    add("fma.rn." + type, [](T a, T b, T c) { return like_gpu(std::fma(a, b, c)); });
    add("rcp.rn." + type, [](T a) { return like_gpu(1 / a); });
    add("sqrt.rn." + type, [](T a) { return like_gpu(std::sqrt(a)); });
    add("abs." + type, [](T a) { return std::abs(a); });
    add("neg." + type, [](T a) { return -a; });
    add_order<T>(type);
    add("setp.eq." + type, [](T a, T b) { return a == b; });
    add("setp.neu." + type, [](T a, T b) { return a != b; });
    add("setp.ltu." + type, [](T a, T b) { return !(a >= b); });
    add("setp.leu." + type, [](T a, T b) { return !(a > b); });
    add("setp.gtu." + type, [](T a, T b) { return !(a <= b); });
    add("setp.geu." + type, [](T a, T b) { return !(a < b); });
    add("setp.num." + type, [](T a, T b) { return !std::isunordered(a, b); });
    add("setp.nan." + type, [](T a, T b) { return std::isunordered(a, b); });
  }

  template <class To, class From>
  void add_cast(const std::string& opcode) {
    add("cvt." + opcode, [](From a) { return static_cast<To>(a); });
  }

  void add_conversions() {
    add_cast<uint16_t, uint32_t>("u16.u32");
    add_cast<uint16_t, uint64_t>("u16.u64");
    add_cast<uint32_t, uint16_t>("u32.u16");
    add_cast<int32_t, int16_t>("s32.s16");
    add_cast<uint32_t, uint64_t>("u32.u64");
    add_cast<uint64_t, uint16_t>("u64.u16");
    add_cast<uint64_t, uint32_t>("u64.u32");
    add_cast<int64_t, int32_t>("s64.s32");
    add_cast<double, float>("f64.f32");
    add_cast<float, double>("rn.f32.f64");
    add_cast<float, int32_t>("rn.f32.s32");
    add_cast<float, uint32_t>("rn.f32.u32");
    add_cast<float, int64_t>("rn.f32.s64");
    add_cast<double, int32_t>("rn.f64.s32");
    add_cast<double, int64_t>("rn.f64.s64");
    add("cvt.rzi.u32.f32", [](float a) { return a >= 0x1p32F ? ~0U : a > 0 ? static_cast<uint32_t>(a) : 0U; });
    add("cvt.f32.f16", [](uint16_t a) { return like_gpu(lockstep::from_fp16(a)); });
    add("cvt.rn.bf16x2.f32", [](float high, float low) {
      const auto half = [](float x) -> uint32_t { return x == x ? lockstep::to_bf16(x) : 0x7fff; };
      return half(high) << 16 | half(low);
    });
    add("cvt.rn.f16x2.f32", [](float high, float low) {
      const auto half = [](float x) -> uint32_t { return x == x ? lockstep::to_fp16(x) : 0x7fff; };
      return half(high) << 16 | half(low);
    });
    add("cvta.to.global.u64", [](uint64_t a) { return a; });
    add("cvta.global.u64", [](uint64_t a) { return a; });
  }

  void add_others() {
    add("mov.pred", [](uint32_t a) { return a & 1; });
    add("not.pred", [](uint32_t a) { return a ^ 1; });
    add("and.pred", [](uint32_t a, uint32_t b) { return a & b & 1; });
    add("or.pred", [](uint32_t a, uint32_t b) { return (a | b) & 1; });
    add("xor.pred", [](uint32_t a, uint32_t b) { return (a ^ b) & 1; });
    add("mov.b64.pack", [](uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; });
    add("mov.b32.pack", [](uint16_t low, uint16_t high) { return uint32_t{high} << 16 | low; });
    add("mov.b64.unpack", [](uint64_t a) { return std::pair<uint32_t, uint32_t>(a, a >> 32); });
    add("mov.b32.unpack", [](uint32_t a) { return std::pair<uint16_t, uint16_t>(a, a >> 16); });
    add_for("us", "add.cc", "64", [](uint64_t a, uint64_t b) { return std::pair(a + b, a + b < a); });
    add_for("us", "addc.cc", "64", [](uint64_t a, uint64_t b, uint32_t carry) {
      return std::pair(a + b + carry, a + b < a || a + b + carry < a + b);
    });
    add("max.NaN.f32", [](float a, float b) {
      return std::isunordered(a, b) ? like_gpu(a + b) : a == b && a == 0 ? a + b : std::max(a, b);
    });
    add("bfi.b32", [](uint32_t field, uint32_t base, uint32_t position, uint32_t length) {
      const auto mask = static_cast<uint32_t>(((uint64_t{1} << std::min(length & 255, 32U)) - 1) << (position & 31));
      return (position & 255) > 31 ? base : (base & ~mask) | (field << (position & 31) & mask);
    });
    add("bfe.u32", [](uint32_t a, uint32_t position, uint32_t length) {
      const uint64_t mask = (uint64_t{1} << std::min(length & 255, 32U)) - 1;
      return static_cast<uint32_t>(uint64_t{a} >> std::min(position & 255, 32U) & mask);
    });
  }

  std::unordered_map<std::string, Arithmetic> loops_;
};

}  // namespace

Arithmetic arithmetic_of(const std::string& opcode) {
  static const Table table;
  return table.find(opcode);
}

}  // namespace ptx
