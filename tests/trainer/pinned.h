// The states that small recipes end on, taken from the reference back end. They may change only with the numerics
// version. They guard against drift; that the numbers are right is shown by finite differences and by PyTorch.
#pragma once

#include "kernels/support/text.h"
#include "tests/support.h"
#include "trainer/step/stepper.h"

namespace lockstep {

struct Pinned {
  std::string family;
  std::string precision;
  std::string state;
  std::string math = "portable";

  Config config(std::vector<std::string> overrides = {}) const {
    overrides.insert(overrides.end(), {"model.family=" + family, "train.precision=" + precision, "model.dropout=0.1",
                                       "train.loss_scale=1024", "train.loss_scale_growth=2"});
    // Two chains of tokens, and two blocks of keys.
    if (math != "portable")
      overrides.insert(overrides.end(), {"train.math=" + math, "train.chain_tokens=64", "model.context=70",
                                         "train.microbatches=1", "train.microbatch_size=1"});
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

inline const std::vector<Pinned> kPinnedInBlocks = {
    {"gpt2", "bf16", "154cd3786fa26400", "hopper"},  {"gpt2", "fp16", "7b13e94784942e88", "hopper"},
    {"llama", "bf16", "afa57105b10ae3ee", "hopper"}, {"llama", "fp16", "b840a3bc0a57d30e", "hopper"},
    {"qwen3", "bf16", "a1b1100bfb6f9ed4", "hopper"}, {"qwen3", "fp16", "6c1a49bd1c304f39", "hopper"},
    {"gpt2", "bf16", "643fc2ef4d1a674f", "ampere"},  {"gpt2", "fp16", "2b5d3f8f7a05ccd1", "ampere"},
    {"llama", "bf16", "1628990894c56500", "ampere"}, {"llama", "fp16", "edfbd07599e3144c", "ampere"},
    {"qwen3", "bf16", "a7ec6127a0864a7e", "ampere"}, {"qwen3", "fp16", "580fc4814387cdc0", "ampere"},
};

inline std::vector<Pinned> all_pinned() {
  std::vector<Pinned> all = kPinned;
  all.insert(all.end(), kPinnedInBlocks.begin(), kPinnedInBlocks.end());
  return all;
}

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

/// With beta1 at 0, Adam's first moment after one step.
inline std::vector<float> first_gradient(const Config& config, Backend& backend) {
  const Dataset data(config);
  const auto alone = solo_group({});
  Stepper stepper(config, backend, data);
  HostState state = read_whole(initial_state(config));
  stepper.restore(state);
  StepRecord record = stepper.attempt(*alone, 1, deal(config.train.microbatches, alone->seats()));
  stepper.commit(*alone, record);
  stepper.copy_state(state);
  return {state.values.begin() + state.parameters(), state.values.begin() + 2 * state.parameters()};
}

/// Each parameter's gradient must be within `tolerance` of the right one, by their norms.
inline void expect_close(const Config& config, const std::vector<float>& gradient, const std::vector<float>& right,
                         double tolerance) {
  const Layout layout(config.model);
  for (const Parameter& p : layout.parameters()) {
    double error = 0;
    double size = 0;
    for (int64_t i = p.offset; i < p.offset + p.size(); ++i) {
      error += std::pow(gradient[i] - right[i], 2);
      size += std::pow(right[i], 2);
    }
    EXPECT_LT(std::sqrt(error / size), tolerance) << p.name() << " of " << to_json(recipe_of(config));
  }
}

}  // namespace lockstep
