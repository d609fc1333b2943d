#include <numeric>
#include <random>

#include "kernels/cpu/cpu.h"
#include "tests/support.h"
#include "tests/trainer/pinned.h"
#include "trainer/inference/batcher.h"
#include "trainer/inference/sampling.h"
#include "trainer/inference/scorer.h"
#include "trainer/schedule/step_ops.h"

namespace lockstep {
namespace {

using Overrides = std::vector<std::string>;
const std::vector<Overrides> kModels = {
    {"model.family=gpt2", "model.positions=13"},
    {"model.family=gpt2", "model.tied=false", "model.dropout=0.2"},
    {"model.family=llama", "model.key_heads=1", "model.rope_factor=4", "model.rope_original_context=8"},
    {"model.family=qwen3", "model.key_heads=1", "model.head_size=6", "model.tied=false", "model.dropout=0.2"}};

/// Far from the usual start, so that every weight matters.
std::vector<float> random_weights(const Layout& layout) {
  std::vector<float> weights(layout.size());
  initialize_weights(layout, 1, weights);
  std::mt19937 random(1);
  for (float& weight : weights) weight += 0.4F * (static_cast<float>(random() % 1000) / 500 - 1);
  return weights;
}

/// One microbatch's loss and gradient, as a function of the weights.
class Objective {
 public:
  explicit Objective(const Config& config) : layout(config.model), backend(make_cpu_backend("auto", 1)) {
    const Batch batch = Dataset(config).microbatch(1, 0);
    const int64_t tokens = std::ssize(batch.tokens);
    inputs = {buffers_.add(Type::fp32, 1, layout.size()),
              buffers_.add(Type::int32, tokens, 1),
              buffers_.add(Type::int32, tokens, 1),
              buffers_.add_structs<MicrobatchScalars>(),
              buffers_.add(Type::fp32, config.model.context, config.model.head_size),
              2,
              5};
    loss_ = buffers_.add(Type::fp32, 1, 1);
    gradient_ = buffers_.add(Type::fp32, 1, layout.size());
    buffers_.allocate(*backend);
    backend->write_values(inputs.tokens, batch.tokens);
    backend->write_values(inputs.targets, batch.targets);
    backend->write_values(inputs.angles, rope_angles(config.model, config.model.context));
    backend->write_value(inputs.scalars, MicrobatchScalars{.dropout_key = 5});
    program_.emplace(*backend, training_ops(config.model, inputs, loss_,
                                            [&](OpList& list, const Parameter& p, const Tensor& gradient) {
                                              list.add("keep", Map{.out = p.in(gradient_), .a = gradient});
                                            }));
  }

  double loss(const std::vector<float>& weights) {
    backend->write_values(inputs.weights, weights);
    program_->run();
    return backend->read_values<float>(loss_)[0];
  }
  std::vector<float> gradient() const { return backend->read_values<float>(gradient_); }

  Layout layout;
  std::unique_ptr<Backend> backend;
  ModelInputs inputs;

 private:
  Buffers buffers_;
  Tensor loss_, gradient_;
  std::optional<Program> program_;
};

TEST(Transformer, GradientsPassAFiniteDifferenceCheck) {
  for (const Overrides& overrides : kModels) {
    Objective objective(tiny_config(overrides));
    const std::vector<float> weights = random_weights(objective.layout);
    objective.loss(weights);
    const std::vector<float> gradient = objective.gradient();
    std::mt19937 random(2);
    for (const Parameter& parameter : objective.layout.parameters()) {
      const auto own = std::span(gradient).subspan(parameter.offset, parameter.size());
      const double norm = std::sqrt(std::inner_product(own.begin(), own.end(), own.begin(), 0.0));
      ASSERT_GT(norm, 0.1) << parameter.name();
      // Along the claimed gradient, and along a random direction for whatever that leaves out.
      for (const bool along_gradient : {true, false}) {
        std::vector<double> direction;
        for (const float g : own)
          direction.push_back(along_gradient ? g / norm : (random() % 2 == 0 ? 1 : -1) / std::sqrt(own.size()));
        const auto slope_over = [&](double step) {
          const auto at = [&](double distance) {
            std::vector<float> moved = weights;
            for (size_t i = 0; i < own.size(); ++i)
              moved[parameter.offset + i] += static_cast<float>(distance * direction[i]);
            return objective.loss(moved);
          };
          return (at(step) - at(-step)) / (2 * step);
        };
        const double step = std::min(0.02, 0.3 / norm);
        const double measured = (4 * slope_over(step) - slope_over(2 * step)) / 3;
        EXPECT_NEAR(measured, std::inner_product(own.begin(), own.end(), direction.begin(), 0.0), 1e-3 * norm + 1e-3)
            << overrides[0] << " " << parameter.name();
      }
    }
  }
}

/// The losses that the logits of decoding give, with `sizes`, for `text` beside another sequence.
std::vector<float> decoded_losses(const Config& config, Backend& backend, const Tensor& weights, const Batch& text,
                                  DecoderSizes sizes) {
  const int64_t length = sizes.context = std::ssize(text.tokens);
  sizes.cache = 2 * round_up(length, sizes.page);
  Batcher batcher(config, backend, weights, {sizes});
  Buffers buffers;
  const CrossEntropy loss{.losses = buffers.add(Type::fp32, length, 1), .targets = buffers.add(Type::int32, length, 1)};
  buffers.allocate(backend);
  backend.write_values(loss.targets, text.targets);
  batcher.add(0, {.prompt = {text.tokens[0]}, .length = length},
              std::vector(text.tokens.begin() + 1, text.tokens.end()));
  batcher.add(1, {.prompt = {1, 2}, .length = length - 2});
  for (int64_t done = 0; done < length;) {
    batcher.run_pass();
    const int64_t count = std::min(length - done, sizes.rows - (sizes.sequences > 1 ? 1 : 0));
    backend.run({{},
                 CrossEntropy{{},
                              loss.losses.row_range(done, count),
                              batcher.decoder().logits().row_range(0, count),
                              loss.targets.row_range(done, count)}});
    done += count;
  }
  return backend.read_values<float>(loss.losses);
}

TEST(Transformer, DecodingHasTheBitsOfScoringForAnyPassAndPage) {
  std::vector<Config> configs;
  std::ranges::transform(kModels, std::back_inserter(configs), [](const Overrides& o) { return tiny_config(o); });
  std::ranges::transform(kPinnedInBlocks, std::back_inserter(configs), [](const Pinned& p) { return p.config(); });
  const auto backend = make_cpu_backend("auto", 1);
  for (Config& config : configs) {
    config.train.microbatch_size = 1;
    Buffers buffers;
    const Tensor weights = buffers.add(config.train.precision, 1, Layout(config.model).size());
    buffers.allocate(*backend);
    backend->write_rounded(weights, random_weights(Layout(config.model)));
    const Batch text = Dataset(config).microbatch(1, 0);
    const std::vector<float> whole = Scorer(config, *backend, weights, 1, config.model.context).losses(text);
    for (const DecoderSizes sizes : {DecoderSizes{1, 1, 16}, {2, 2, 1}, {2, 6, 3}, {1, 100, 7}})
      EXPECT_EQ(decoded_losses(config, *backend, weights, text, sizes), whole);
  }
}

/// Finite differences vouch for the FP32 gradients, and they for these.
TEST(Transformer, InBlocksTheGradientsTrackThoseOfFp32) {
  const auto backend = make_cpu_backend("auto", 1);
  for (const Pinned& pinned : kPinnedInBlocks) {
    Config config = pinned.config({"optimizer.beta1=0"});
    const std::vector<float> gradient = first_gradient(config, *backend);
    config.train.math = Math::portable;
    const std::vector<float> portable = first_gradient(config, *backend);
    EXPECT_NE(gradient, portable);
    config.train.precision = Type::fp32;
    expect_close(config, gradient, first_gradient(config, *backend), pinned.precision == "bf16" ? 0.02 : 0.003);
  }
}

int64_t activation_bytes(Overrides overrides) {
  overrides.insert(overrides.end(), {"model.width=256", "model.hidden=1024"});
  return plan_memory(StepOps(tiny_config(overrides)).microbatch).bytes;
}

TEST(Transformer, MemoryGrowsWithNeitherContextSquaredNorTokensTimesVocabulary) {
  EXPECT_LE(activation_bytes({"model.context=16384"}), 8 * activation_bytes({"model.context=2048"}));
  const auto for_vocabulary = [](const char* context) {
    return activation_bytes({context, "model.vocab=100000"}) - activation_bytes({context, "model.vocab=50000"});
  };
  EXPECT_LT(for_vocabulary("model.context=16384"), for_vocabulary("model.context=2048") + (32 << 20));
}

TEST(Transformer, RecomputationKeepsOneLayerAlive) {
  for (const char* family : {"model.family=gpt2", "model.family=qwen3"}) {
    EXPECT_LT(6 * activation_bytes({family, "model.layers=24", "model.context=1024", "train.recompute=true"}),
              activation_bytes({family, "model.layers=24", "model.context=1024"}));
  }
}

TEST(Initialisation, FollowsGpt2) {
  const Layout layout(tiny_config({"model.width=128", "model.hidden=512", "model.layers=8"}).model);
  std::vector<float> weights(layout.size());
  initialize_weights(layout, 1, weights);
  const auto moment = [&](const char* role, int power) {
    const Parameter& p = *layout.find("3", role);
    double sum = 0;
    for (int64_t i = 0; i < p.size(); ++i) sum += std::pow(weights[p.offset + i], power);
    return sum / static_cast<double>(p.size());
  };
  EXPECT_NEAR(moment("mlp.up.weight", 1), 0, 3e-4);
  EXPECT_NEAR(std::sqrt(moment("mlp.up.weight", 2)), 0.02, 2e-4);
  EXPECT_NEAR(moment("mlp.up.weight", 4) / std::pow(0.02, 4), 3, 0.15);
  EXPECT_NEAR(std::sqrt(moment("mlp.down.weight", 2)), 0.02 / 4, 1e-4);
  EXPECT_EQ(moment("mlp.norm.weight", 1), 1);
  EXPECT_EQ(moment("mlp.up.bias", 2), 0);
  for (const Parameter& p : layout.parameters()) EXPECT_EQ(p.offset<layout.decayed(), p.rows> 1) << p.name();
}

TEST(Sampling, FollowsTheTemperedDistributionAndTopK) {
  const std::vector<float> logits = {0, std::log(2.F), -9, std::log(3.F)};
  const auto shares = [&](const Sampling& sampling) {
    std::vector<double> counts(4);
    for (int i = 0; i < 20'000; ++i) counts[draw_token(logits, sampling, i)] += 1.0 / 20'000;
    return counts;
  };
  EXPECT_NEAR(shares({})[3], 0.5, 0.015);
  EXPECT_NEAR(shares({.temperature = 0.5})[3], 9.0 / 14, 0.015);
  EXPECT_NEAR(shares({.top_k = 2})[1], 0.4, 0.015);
  EXPECT_NEAR(shares({.temperature = 0})[3], 1, 1e-9);
}

}  // namespace
}  // namespace lockstep
