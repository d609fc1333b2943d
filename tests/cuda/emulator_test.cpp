// That the emulator would notice the mistakes that it is there for, and how a rank chooses its GPU.
#include "tests/cuda/emulator/emulator.h"

#include <random>

#include "kernels/cuda/choice.h"
#include "kernels/reference/reference.h"
#include "tests/cuda/emulator/kernels.h"
#include "tests/kernels/op_cases.h"
#include "tests/support.h"

namespace lockstep {
namespace {

std::set<const ptx::Kernel*> kernels_launched_by(const std::function<void()>& work) {
  emulator::launched_kernels().clear();
  work();
  return emulator::launched_kernels();
}

class Emulator : public testing::Test {
 protected:
  void TearDown() override {
    emulator::settings() = before_;
    emulator::failure() = {};
  }

  static int mismatches() {
    const auto backend = make_cuda_backend({}, 600);
    int count = 0;
    for_each_op_case(4, 3, 40, [&](Case& posed) { count += posed.check(*backend) ? 1 : 0; });
    return count;
  }

  /// A linear layer's product, with its answer from the reference.
  static Case linear(int64_t rows, int64_t columns, int64_t depth, int64_t chain = 0, Type out = Type::bf16) {
    ReferenceBackend reference;
    Buffers buffers;
    const auto add = [&](int64_t r, int64_t c) {
      return buffers.add(Type::bf16, r, round_up(c, 8)).column_range(0, c);
    };
    Product op{.out = buffers.add(out, rows, round_up(columns, 8)).column_range(0, columns),
               .a = add(rows, depth),
               .b = add(columns, depth).transposed(),
               .math = Math::hopper,
               .chain = chain};
    if (out == Type::fp32) {
      op.start = op.out;
    } else {
      op.bias = add(1, columns);
    }
    buffers.allocate(reference);
    std::mt19937 random(1);
    for (const Tensor& operand : Op{"", op}.inputs()) {
      for (int64_t i = 0; i < operand.size(); ++i)
        store_value(operand.type, operand.at(i / operand.columns, i % operand.columns),
                    std::normal_distribution<float>()(random));
    }
    return {reference, {"product", op}};
  }

 private:
  emulator::Settings before_ = emulator::settings();
};

TEST_F(Emulator, KnowsEveryInstructionThatIsShipped) {
  int kernels = 0;
  for (const std::string_view module : emulator::shipped_ptx()) {
    for (const auto& [name, text] : ptx::split_module(module)) kernels += ptx::parse_kernel(text).code.empty() ? 0 : 1;
  }
  EXPECT_GT(kernels, 50);
}

TEST_F(Emulator, NoticesTheRemovalOfAnyBarrier) {
  std::vector<Case> cases;
  const auto keep = [&](Case& posed) { cases.push_back(std::move(posed)); };
  for_each_op_case(4, 6, 40, keep);
  for_each_block_case(Math::hopper, 5, 4, 100, keep);
  const auto backend = make_cuda_backend({}, 600);
  // For each barrier, the cases that launch its kernel.
  std::map<const ptx::Instruction*, std::vector<Case*>> uses;
  for (Case& posed : cases) {
    for (const ptx::Kernel* kernel : kernels_launched_by([&] { posed.check(*backend); })) {
      for (const ptx::Instruction& instruction : kernel->code) {
        if (instruction.kind == ptx::Instruction::Kind::barrier) uses[&instruction].push_back(&posed);
      }
    }
  }
  int noticed = 0;
  for (const auto& [barrier, users] : uses) {
    emulator::settings().dropped_barrier = barrier;
    const bool is_noticed = std::ranges::any_of(users, [&](Case* posed) {
      return fails_with(Exit::failed, "", [&] { require(!posed->check(*backend), "the bits are right"); });
    });
    emulator::failure() = {};
    noticed += is_noticed ? 1 : 0;
    EXPECT_TRUE(is_noticed) << "line " << barrier->line << " of a kernel of " << users.front()->op().address.text();
  }
  EXPECT_GE(noticed, 30);
}

TEST_F(Emulator, EveryPlanForAProductGivesTheSameBits) {
  // With one multiprocessor, four tiles are many, and chains run one after another.
  for (const int multiprocessors : {1, 108}) {
    emulator::settings().multiprocessors = multiprocessors;
    const auto backend = make_cuda_backend({}, 600);
    for (const Type out : {Type::bf16, Type::fp32}) {
      for (const auto& [rows, columns, depth, chain] : std::vector<std::array<int64_t, 4>>{
               {24, 16, 128, 0}, {27, 21, 150, 0}, {8, 390, 200, 64}, {19, 16, 1100, 64}, {3, 40, 130, 64}}) {
        const auto mismatch = linear(rows, columns, depth, chain, out).check(*backend);
        EXPECT_FALSE(mismatch) << describe(*mismatch) << " over " << depth << " on " << multiprocessors;
      }
    }
    const ProbedProducts probed = backend->prepare({linear(8, 8, 64).op()});
    EXPECT_GE(probed.shapes, 6);
    EXPECT_TRUE(probed.without_library.empty());
  }
}

TEST_F(Emulator, TheProbeRefusesEachKindOfDisorderAndTheBitsStay) {
  for (int disorder = emulator::kSplitsK; disorder <= emulator::kShortBlocks; ++disorder) {
    for (const int disordered : {2, 3}) {
      emulator::settings().disorder = disorder;
      emulator::settings().disordered = disordered;
      const auto backend = make_cuda_backend({}, 600);
      Case posed = linear(24, 24, 128);
      EXPECT_FALSE(posed.check(*backend)) << disorder;
      // The third algorithm, if it is sound, serves.
      const ProbedProducts probed = backend->prepare({posed.op()});
      EXPECT_EQ(probed.without_library.empty(), disordered == 2) << disorder;
      EXPECT_TRUE(probed.wrong.empty());
    }
  }
}

TEST_F(Emulator, TheProbeTellsAFaultyGpuFromAFaultyLibrary) {
  emulator::settings().bad_mma = 1;
  EXPECT_FALSE(make_cuda_backend({}, 600)->prepare({linear(24, 24, 128).op()}).wrong.empty());
}

TEST_F(Emulator, ScratchIsCountedBeforeItIsTaken) {
  const auto backend = make_cuda_backend({}, 600);
  Case posed = linear(64, 64, 512, 64);
  const int64_t counted = backend->scratch_bytes({posed.op()}), before = *backend->free_gpu_bytes();
  posed.load(*backend);
  const int64_t loaded = *backend->free_gpu_bytes();
  posed.run(*backend);
  const int64_t workspace = 32 << 20, chains = 8 * 64 * 64 * 4;
  EXPECT_EQ(counted, workspace + chains);
  EXPECT_GT(before - loaded, workspace);
  EXPECT_NEAR(loaded - *backend->free_gpu_bytes(), chains, 1024);
}

TEST_F(Emulator, NoticesTheRemovalOfAStreamWait) {
  emulator::settings().late = 1;
  ASSERT_EQ(mismatches(), 0);
  emulator::settings().dropped_waits = 1;
  EXPECT_GT(mismatches(), 0);
}

TEST_F(Emulator, KeepsTheHostOutOfDeviceMemory) {
  const auto backend = make_cuda_backend({}, 600);
  const Memory memory = backend->allocate(4);
  EXPECT_DEATH(*reinterpret_cast<volatile char*>(memory.get()) = 1, "");
}

TEST(GpuChoice, NeverFallsBackToTheCpuWhenTheDriverIsDead) {
  const TemporaryFolder sysfs;
  const auto add = [&](const std::string& address, const char* vendor, const char* kind) {
    create_directory(sysfs / address);
    sysfs.write(address + "/vendor", vendor);
    sysfs.write(address + "/class", kind);
  };
  add("0000:01:00.0", "0x10de\n", "0x068000\n");
  add("0000:02:00.0", "0x1a03\n", "0x030000\n");
  EXPECT_FALSE(has_nvidia_hardware(sysfs / ""));
  add("0000:9b:00.0", "0x10de\n", "0x030200\n");
  EXPECT_TRUE(has_nvidia_hardware(sysfs / ""));

  const GpuSurvey dead{{}, "driver mismatch"};
  EXPECT_TRUE(fails_with(Exit::failed, "cannot be used: driver mismatch", [&] { choose_gpu("", 0, dead, true); }));
  EXPECT_FALSE(choose_gpu("", 0, dead, false));
  EXPECT_FALSE(choose_gpu("cpu", 0, dead, true));
  EXPECT_FALSE(choose_gpu("", 0, GpuSurvey(), true));
}

}  // namespace
}  // namespace lockstep
