// That the emulator would notice the mistakes that it is there for, and how a rank chooses its GPU.
#include "tests/cuda/emulator/emulator.h"
#include "kernels/cuda/choice.h"
#include "tests/kernels/op_cases.h"
#include "tests/support.h"

namespace lockstep {
namespace {

class Emulator : public testing::Test {
 protected:
  void TearDown() override { emulator::settings() = before_; }

  static int mismatches() {
    const auto backend = make_cuda_backend({}, 600);
    int count = 0;
    for_each_op_case(4, 3, 40, [&](Case& posed) { count += posed.check(*backend) ? 1 : 0; });
    return count;
  }

 private:
  emulator::Settings before_ = emulator::settings();
};

TEST_F(Emulator, NoticesTheRemovalOfAnyBarrier) {
  ASSERT_EQ(mismatches(), 0);
  size_t in_the_source = 0;
  for (const auto& file : std::filesystem::directory_iterator(LOCKSTEP_SOURCE_DIR "/kernels/cuda")) {
    const std::string text = read_all(file.path());
    for (size_t at = 0; (at = text.find(" barrier();", at + 1)) != std::string::npos;) ++in_the_source;
  }
  ASSERT_EQ(emulator::barriers_seen().size(), in_the_source);
  for (const std::string& barrier : emulator::barriers_seen()) {
    emulator::settings().dropped_barrier = barrier;
    EXPECT_GT(mismatches(), 0) << barrier;
  }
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
