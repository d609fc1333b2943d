// What a step asks of its back end: no more memory once it has run, and few reads.
#include <malloc.h>

#include "tests/support.h"
#include "trainer/step/stepper.h"

namespace lockstep {
namespace {

class Counter : public WrappingBackend {
 public:
  using WrappingBackend::WrappingBackend;

  Memory allocate(int64_t bytes) override {
    ++allocations;
    return inner().allocate(bytes);
  }
  void run(const Op& op) override {
    const auto in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
    const size_t before = in_use();
    inner().run(op);
    allocations += in_use() != before ? 1 : 0;
  }

  void read(const Tensor& tensor, std::span<std::byte> bytes) override {
    ++reads;
    inner().read(tensor, bytes);
  }

  int64_t allocations = 0;
  int64_t reads = 0;
};

TEST(Step, AllocatesNothingOnceItHasRun) {
  for (const char* precision : {"train.precision=fp32", "train.precision=bf16"}) {
    const Config config = tiny_config({precision, "model.family=qwen3", "model.dropout=0.1", "guard.abft.ops=*"});
    const Dataset data(config);
    const auto alone = solo_group({});
    Counter backend(make_cpu_backend("auto", 1));
    Stepper stepper(config, backend, data);
    stepper.restore(initial_state(config));
    for (int64_t step = 1; step <= 3; ++step) {
      StepRecord record = stepper.attempt(*alone, step, deal(3, alone->seats()), {.guards = true, .op_digests = true});
      stepper.commit(*alone, record);
      const int64_t made = std::exchange(backend.allocations, 0);
      if (step == 1 || cpu_kernel_sets().size() > 1) {
        EXPECT_EQ(made > 0, step == 1) << precision;
      }
    }
  }
}

TEST(Step, ReadsOnceForAllItsMicrobatchesAndOnceForItsUpdate) {
  const Config config = tiny_config({"train.microbatches=7", "guard.abft.ops=*"});
  const Dataset data(config);
  const auto alone = solo_group({});
  Counter backend(make_cpu_backend("auto", 1));
  Stepper stepper(config, backend, data);
  stepper.restore(initial_state(config));
  Assignment tasks = deal(7, alone->seats());
  for (int m = 0; m < 7; ++m) tasks.push_back({m, 0, false});
  const StepRecord record = stepper.attempt(*alone, 1, tasks, {.guards = true, .op_digests = true});
  EXPECT_EQ(backend.reads, 1);
  stepper.commit(*alone, record);
  EXPECT_EQ(backend.reads, 2);

  // More than the table has rows for.
  const StepRecord first = stepper.attempt(*alone, 2, {{3, 0, false}});
  const StepRecord many = stepper.attempt(*alone, 2, Assignment(20, {3, 0, false}));
  EXPECT_EQ(backend.reads, 5);
  ASSERT_EQ(many.rechecks.size(), 20);
  for (const Execution& again : many.rechecks)
    EXPECT_EQ(fingerprint(again.result), fingerprint(first.rechecks[0].result));
}

}  // namespace
}  // namespace lockstep
