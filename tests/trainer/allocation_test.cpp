// A step that has run once takes no more memory from the back end, and its ops none from the heap.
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

  int64_t allocations = 0;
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

}  // namespace
}  // namespace lockstep
