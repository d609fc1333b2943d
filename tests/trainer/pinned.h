// The states that small recipes end on, taken from the reference back end. They may change only with the numerics
// version. They guard against drift; that the numbers are right is shown by finite differences and by PyTorch.
#pragma once

#include "kernels/support/text.h"
#include "tests/support.h"
#include "trainer/stepper.h"

namespace lockstep {

struct Pinned {
  std::string family;
  std::string precision;
  std::string state;

  Config config(std::vector<std::string> overrides = {}) const {
    overrides.insert(overrides.end(), {"model.family=" + family, "train.precision=" + precision, "model.dropout=0.1",
                                       "train.loss_scale=1024", "train.loss_scale_growth=2"});
    if (family == "llama")
      overrides.insert(overrides.end(), {"model.key_heads=1", "model.tied=false", "model.rope_factor=8",
                                         "model.rope_original_context=16"});
    if (family == "qwen3") overrides.insert(overrides.end(), {"model.key_heads=1", "model.head_size=14"});
    return tiny_config(overrides);
  }
};

inline const std::vector<Pinned> kPinned = {
    {"gpt2", "fp32", "4494f2dcf64b9692"},  {"gpt2", "bf16", "2e1da8be4ba40304"},  {"gpt2", "fp16", "51c58b9fc8f27585"},
    {"llama", "fp32", "1316f838ada7628c"}, {"llama", "bf16", "d62ac237af5106d2"}, {"llama", "fp16", "a0085b48b779d00d"},
    {"qwen3", "fp32", "0a1a1a0024e0baaf"}, {"qwen3", "bf16", "7e0d080fd27efa94"}, {"qwen3", "fp16", "da6db1f6d34ccc05"},
};

inline std::string final_state(const Config& config, Backend& backend) {
  const Dataset data(config);
  const auto alone = solo_group({});
  Stepper stepper(config, backend, data);
  stepper.restore(initial_state(config));
  for (int64_t step = 1; step <= config.train.steps; ++step) {
    StepRecord record = stepper.attempt(*alone, step, deal(config.train.microbatches, alone->seats()));
    EXPECT_FALSE(record.skipped);
    stepper.commit(*alone, record);
  }
  return hex(stepper.replica().state);
}

}  // namespace lockstep
