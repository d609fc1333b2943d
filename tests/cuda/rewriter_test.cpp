// The PTX rewriter, on kernels whose right results are plain.
#include <gtest/gtest.h>

#include "kernels/cuda/cuda.h"
#include "kernels/faults/instructions.h"
#include "kernels/support/file.h"
#include "tests/cuda/emulator/emulator.h"

namespace lockstep {
namespace {

class Rewriter : public testing::Test {
 protected:
  Rewriter() {
    buffers_.allocate(*backend_);
    for (const Tensor& tensor : {a_, b_}) backend_->write_rounded(tensor, std::vector<float>(tensor.size(), 1));
  }

  /// The elements of the output that are not `right`.
  std::vector<float> wrong_elements(float right) const {
    std::vector<float> values = backend_->read_widened(out_);
    std::erase(values, right);
    return values;
  }

  std::unique_ptr<Backend> backend_ = make_cuda_backend({}, 600);
  Buffers buffers_;
  Tensor out_ = buffers_.add(Type::fp32, 16, 16), a_ = buffers_.add(Type::bf16, 16, 16),
         b_ = buffers_.add(Type::bf16, 16, 16);
  InstructionInjector injector_{*backend_};
};

TEST_F(Rewriter, StrikesOneExecutionOrOneLane) {
  const Op add{"add", Map{.out = out_, .a = a_, .b = b_, .function = Function::add}};
  Fault fault;
  fault.instruction = InstructionClass::fp32;
  ASSERT_EQ(injector_.count(add, fault)[0], out_.size());
  const InstructionInstance instance = injector_.find(add, fault, 70).value();
  EXPECT_EQ(instance.site.opcode, "add.rn.f32");
  EXPECT_EQ(wrong_elements(0), std::vector<float>());
  injector_.run(add, fault, {22, 31}, &instance);
  EXPECT_EQ(wrong_elements(2), std::vector<float>{-3});
  EXPECT_EQ(backend_->read_widened(out_)[70], -3);

  fault.lane = 5;
  fault.effect = Effect::stuck0;
  injector_.run(add, fault, {30}, nullptr);
  EXPECT_EQ(wrong_elements(2), std::vector<float>(out_.size() / 32, 0));
  injector_.run(add, fault, {22}, nullptr);
  EXPECT_EQ(wrong_elements(2), std::vector<float>());
}

TEST_F(Rewriter, StrikesATensorCoresResultAndKeepsTheBitsOtherwise) {
  const Op product{"product", Product{.out = out_, .a = a_, .b = b_, .math = Math::hopper}};
  Fault fault;
  fault.instruction = InstructionClass::tensor_core;
  fault.word = 3;
  const InstructionInstance instance = injector_.find(product, fault, 0).value();
  ASSERT_EQ(instance.site.results.size(), 4);
  injector_.run(product, fault, {31}, &instance);
  EXPECT_EQ(wrong_elements(16), std::vector<float>{-16});
  injector_.run(product, fault, {}, &instance);
  EXPECT_EQ(wrong_elements(16), std::vector<float>());

  // For NVIDIA's assembler, which test_instructions.py runs.
  const char* folder = std::getenv("KEEP_PTX_IN");
  int files = 0;
  const LaunchInterceptor keep = [&](const KernelLaunch& launch) {
    const PtxKernel kernel(launch.ptx(), launch.threads);
    const auto write = [&](const std::string& text) {
      write_atomically(Path(folder) / fmt::format("{}.ptx", ++files), text);
    };
    if (folder != nullptr) write(kernel.counting(uint64_t{1} << 46));
    for (size_t kind = 0; kind < kInstructionClasses.size() && folder != nullptr; ++kind) {
      write(kernel.striking({static_cast<InstructionClass>(kind),
                             kind % 2 == 0 ? std::optional(3) : std::nullopt,
                             2,
                             1,
                             1,
                             {7, 63},
                             static_cast<Effect>(kind % 3)},
                            uint64_t{1} << 46));
    }
    launch.run(nullptr);
  };
  backend_->intercept_launches(&keep);
  backend_->run(product);
}

}  // namespace
}  // namespace lockstep
