// The PTX interpreter on hand-written kernels: that it finds what it is there to find, and that its matrix instructions
// lay out their fragments as the PTX manual says. Our kernels and the interpreter could share one misreading of that.
#include "tests/cuda/ptx/interpreter.h"

#include <gtest/gtest.h>

#include <cstring>

#include "kernels/numbers/storage.h"
#include "kernels/support/format.h"

namespace ptx {
namespace {

/// Device memory is `words`, whose address a kernel finds in %base. %t is its thread, and %own the address of word %t.
class Interpreter : public testing::Test {
 protected:
  static constexpr int kWords = 1024;
  alignas(16) static inline std::array<uint32_t, kWords> words;
  static inline std::array<History, 2 * kWords> histories;

  void SetUp() override { words = {}; }

  /// Returns the violation, or nothing.
  static std::string run(const std::string& body, int threads = kWarp, uint32_t blocks = 1, Hardware hardware = {}) {
    hardware.allocation_at = [](uint64_t address) {
      const auto first = reinterpret_cast<uintptr_t>(words.data());
      return address - first < sizeof words ? Allocation{first, first + sizeof words, histories.data()} : Allocation();
    };
    try {
      const Kernel kernel = parse_kernel(
          ".entry test(\n.param .b8 test_param_0[8]\n)\nld.param.u64 %base, [test_param_0];\nmov.u32 %t, %tid.x;\n"
          "mul.wide.u32 %offset, %t, 4;\nadd.u64 %own, %base, %offset;\nshl.b32 %shared, %t, 2;\n" +
          body + "\nret;\n");
      Launch launch{&kernel, std::vector<std::byte>(8), blocks, threads, 1024};
      const auto address = reinterpret_cast<uintptr_t>(words.data());
      std::memcpy(launch.parameters.data(), &address, sizeof address);
      ptx::run(launch, hardware);
    } catch (const Violation& violation) {
      return std::string(violation.what()).substr(0, std::string_view(violation.what()).find(','));
    }
    return {};
  }

  /// Register `n` of each lane is word 32 n + lane.
  static std::string load_registers(int count) {
    std::string text;
    for (int n = 0; n < count; ++n) text += fmt::format("ld.global.u32 %r{}, [%own+{}];\n", n, 128 * n);
    return text;
  }
  static constexpr const char* kStoreResults =
      "st.global.u32 [%own+2048], %d0;\nst.global.u32 [%own+2176], %d1;\n"
      "st.global.u32 [%own+2304], %d2;\nst.global.u32 [%own+2432], %d3;\n";
  static uint32_t result(int lane, int n) { return words[512 + 32 * n + lane]; }
};

TEST_F(Interpreter, FindsAccessesOutOfBoundsOrMisaligned) {
  EXPECT_EQ(run("st.global.u32 [%own+3968], %t;"), "");
  EXPECT_EQ(words.back(), 31);
  EXPECT_EQ(run("st.global.u32 [%own+3972], %t;"), "an address outside all allocations");
  EXPECT_EQ(run("ld.global.u32 %r, [%own+-4];"), "an address outside all allocations");
  EXPECT_EQ(run("ld.global.v2.u32 {%a, %b}, [%own];"), "a misaligned address");
  EXPECT_EQ(run("st.shared.u32 [%shared+900], %t;"), "an address outside shared memory");
  EXPECT_EQ(run("ld.param.u32 %r, [test_param_0+8];"), "an address outside the parameters");
}

TEST_F(Interpreter, FindsRacesInABlock) {
  const std::string write = "st.shared.u32 [%shared], %t;\n", read = "ld.shared.u32 %r, [%shared+4];\n";
  const std::string barrier = "bar.sync 0;\n";
  EXPECT_EQ(run(write + barrier + read + barrier + write, 64), "");
  EXPECT_EQ(run(write + read), "a race in shared memory");
  EXPECT_EQ(run(write + barrier + read + write, 64), "a race in shared memory");
  // The last reader is the writer itself.
  EXPECT_EQ(run("ld.shared.u32 %r, [0];\nsetp.eq.u32 %p, %t, 31;\n@%p st.shared.u32 [0], %t;"),
            "a race in shared memory");
  EXPECT_EQ(run("st.global.u32 [%base], %t;"), "a race in device memory");
}

TEST_F(Interpreter, OrdersBlocksOnlyByFencesAroundAnAtomicOperation) {
  const auto last_reads_first = [](const std::string& before, const std::string& after) {
    return run(fmt::format("setp.eq.u32 %first, %t, 0;\nmul.wide.u32 %o, %ctaid.x, 4;\nadd.u64 %slot, %base, %o;\n"
                           "@%first st.global.u32 [%slot+8], %t;\n{}\n@%first atom.global.inc.u32 %n, [%base], 1;\n{}\n"
                           "bar.sync 0;\nsetp.eq.u32 %last, %ctaid.x, 1;\n@%last ld.global.u32 %r, [%base+8];",
                           before, after),
               kWarp, 2);
  };
  const std::string fence = "@%first membar.gl;";
  EXPECT_EQ(last_reads_first(fence, fence), "");
  EXPECT_EQ(last_reads_first("", fence), "a race in device memory");
  EXPECT_EQ(last_reads_first(fence, ""), "a race in device memory");
  EXPECT_EQ(run("st.global.u32 [%own], %t;", kWarp, 2), "a race in device memory");
}

TEST_F(Interpreter, LandsACopyOnlyWhenItIsAwaited) {
  std::fill_n(words.begin(), 4, 7);
  const auto copy_then = [](const std::string& wait) {
    return run("shl.b32 %to, %t, 4;\ncp.async.cg.shared.global [%to], [%base], 16, 4;\n" + wait +
               "\nld.shared.v4.u32 {%d0, %d1, %d2, %d3}, [%to];\n" + kStoreResults);
  };
  ASSERT_EQ(copy_then("cp.async.wait_all;"), "");
  EXPECT_EQ(std::pair(result(5, 0), result(5, 1)), std::pair(7U, 0U));
  ASSERT_EQ(copy_then("bar.sync 0;"), "");
  EXPECT_EQ(result(5, 0), 0xfefefefe);
}

TEST_F(Interpreter, FindsLanesThatDoNotMeet) {
  const std::string some_leave = "setp.gt.u32 %p, %t, 15;\n@%p ret;\n";
  EXPECT_EQ(run(some_leave + "shfl.sync.bfly.b32 %r|%q, %t, 8, 31, -1;"), "");
  EXPECT_EQ(run(some_leave + "shfl.sync.bfly.b32 %r|%q, %t, 16, 31, -1;"), "a shuffle from a lane that takes no part");
  EXPECT_EQ(run(some_leave + "bar.sync 0;"), "not all threads of a block reach the same barrier");
  EXPECT_EQ(run("setp.gt.u32 %p, %t, 15;\n@%p bra $other;\nshfl.sync.bfly.b32 %r|%q, %t, 1, 31, -1;\nret;\n$other:\n"
                "shfl.sync.bfly.b32 %r|%q, %t, 1, 31, -1;"),
            "the lanes of a warp wait for each other at different places");
}

TEST_F(Interpreter, RefusesArithmeticThatCouldDifferFromTheCpus) {
  for (const std::string opcode : {"add.f32", "ex2.approx.f32", "mul.rn.ftz.f32", "atom.global.add.f32", "max.f32"})
    EXPECT_EQ(run(opcode + " %a, %b, %c;"), "the interpreter does not know " + opcode);
}

// The PTX manual, "Matrix Fragments for mma.m16n8k16 with floating point type". Each function gives the row and column
// of a lane's element i, where groupID = lane >> 2 and threadID_in_group = lane % 4.
std::pair<int, int> place_in_a(int lane, int i) {
  return {(lane >> 2) + (i < 2 || (i >= 4 && i < 6) ? 0 : 8), lane % 4 * 2 + (i & 1) + (i < 4 ? 0 : 8)};
}
std::pair<int, int> place_in_b(int lane, int i) { return {lane % 4 * 2 + (i & 1) + (i < 2 ? 0 : 8), lane >> 2}; }
std::pair<int, int> place_in_c(int lane, int i) { return {(lane >> 2) + (i < 2 ? 0 : 8), lane % 4 * 2 + (i & 1)}; }

class Mma : public Interpreter {
 protected:
  using Matrix = std::function<float(int, int)>;

  static std::array<std::array<float, 8>, 16> multiply(const Matrix& a, const Matrix& b, const Matrix& c,
                                                       const std::string& type, const Hardware& hardware = {}) {
    const auto half = [&](const Matrix& matrix, std::pair<int, int> place) -> uint32_t {
      const float value = std::apply(matrix, place);
      return type == "bf16" ? lockstep::to_bf16(value) : lockstep::to_fp16(value);
    };
    for (int lane = 0; lane < kWarp; ++lane) {
      for (int n = 0; n < 4; ++n) {
        words[32 * n + lane] = half(a, place_in_a(lane, 2 * n)) | half(a, place_in_a(lane, 2 * n + 1)) << 16;
        if (n < 2)
          words[32 * (4 + n) + lane] = half(b, place_in_b(lane, 2 * n)) | half(b, place_in_b(lane, 2 * n + 1)) << 16;
        words[32 * (6 + n) + lane] = std::bit_cast<uint32_t>(std::apply(c, place_in_c(lane, n)));
      }
    }
    EXPECT_EQ(run(load_registers(10) + "mma.sync.aligned.m16n8k16.row.col.f32." + type + "." + type +
                      ".f32 {%d0,%d1,%d2,%d3}, {%r0,%r1,%r2,%r3}, {%r4,%r5}, {%r6,%r7,%r8,%r9};\n" + kStoreResults,
                  kWarp, 1, hardware),
              "");
    std::array<std::array<float, 8>, 16> d{};
    for (int n = 0; n < 4 * kWarp; ++n) {
      const auto [row, column] = place_in_c(n / 4, n % 4);
      d[row][column] = std::bit_cast<float>(result(n / 4, n % 4));
    }
    return d;
  }
};

TEST_F(Mma, LaysOutItsFragmentsAsTheManualDoes) {
  // All elements of a matrix differ, and all sums are exact.
  const Matrix a = [](int r, int k) { return (16 * r + k) * 37 % 256 - 100; };
  const Matrix b = [](int k, int c) { return (8 * k + c) * 29 % 128 - 50; };
  const Matrix c = [](int r, int column) { return 1000 * r + column; };
  for (const std::string type : {"bf16", "f16"}) {
    const auto d = multiply(a, b, c, type);
    for (int n = 0; n < 128; ++n) {
      float sum = c(n / 8, n % 8);
      for (int k = 0; k < 16; ++k) sum += a(n / 8, k) * b(k, n % 8);
      EXPECT_EQ(d[n / 8][n % 8], sum) << type << " " << n;
    }
  }
}

TEST_F(Mma, OnAmpereEndsABlockAfterTheFirstEightOfK) {
  // A 1 survives 2^30 - 2^30 only if it comes in a later block.
  for (int k = 2; k < 16; ++k) {
    const Matrix a = [&](int, int at) { return at == 0 ? 0x1p30F : at == 1 ? -0x1p30F : at == k ? 1.F : 0.F; };
    const Matrix ones = [](int, int) { return 1; }, zeros = [](int, int) { return 0; };
    EXPECT_EQ(multiply(a, ones, zeros, "bf16", {.blocks = lockstep::kAmpereBlocks})[3][5], k < 8 ? 0 : 1) << k;
    EXPECT_EQ(multiply(a, ones, zeros, "bf16")[3][5], 0) << k;
  }
}

// The manual, "ldmatrix": lanes 8m to 8m + 7 give the addresses of the rows of matrix m, which goes to register m. Lane
// 4r + t gets elements 2t and 2t + 1 of row r, or with .trans those of column r.
TEST_F(Interpreter, LoadsMatricesAsTheManualDoes) {
  // Element e of the 16 bytes at 16 n is 8 n + e, and lane n names those at 16 (31 - n).
  for (uint32_t n = 0; n < 128; ++n) words[n] = 2 * n | (2 * n + 1) << 16;
  const auto element = [](int matrix, int row, int column) { return 8 * (31 - (8 * matrix + row)) + column; };
  for (const bool transposed : {false, true}) {
    ASSERT_EQ(run(load_registers(4) +
                  "st.shared.u32 [%shared], %r0;\nst.shared.u32 [%shared+128], %r1;\n"
                  "st.shared.u32 [%shared+256], %r2;\nst.shared.u32 [%shared+384], %r3;\nbar.sync 0;\n"
                  "mad.lo.s32 %row, %t, -16, 496;\nldmatrix.sync.aligned.m8n8.x4" +
                  (transposed ? ".trans" : "") + ".shared.b16 {%d0,%d1,%d2,%d3}, [%row];\n" + kStoreResults),
              "");
    for (int n = 0; n < 256; ++n) {
      const int matrix = n / 64, r = n / 8 % 8, e = n % 8;
      EXPECT_EQ(result(4 * r + e / 2, matrix) >> 16 * (e % 2) & 0xffff,
                transposed ? element(matrix, e, r) : element(matrix, r, e));
    }
  }
}

}  // namespace
}  // namespace ptx
