#include "trainer/inference/scorer.h"

#include <algorithm>
#include <numeric>

#include "kernels/support/console.h"

namespace lockstep {

Scorer::Scorer(const Config& config, Backend& backend, const Tensor& weights, int64_t sequences, int64_t length)
    : backend_(backend),
      inputs_{.weights = weights,
              .tokens = buffers_.add(Type::int32, sequences * length, 1),
              .targets = buffers_.add(Type::int32, sequences * length, 1),
              .angles = config.model.rotates() ? buffers_.add(Type::fp32, length, config.model.head_size) : Tensor(),
              .sequences = sequences,
              .head_chunk = config.train.head_chunk,
              .on_gpu = backend.gpu_stream() != nullptr,
              .arithmetic = config.inference_arithmetic()},
      losses_(buffers_.add(Type::fp32, sequences * length, 1)),
      program_(backend, scoring_ops(config.model, inputs_, losses_)) {
  buffers_.allocate(backend);
  if (inputs_.angles) backend.write_values(inputs_.angles, rope_angles(config.model, length));
}

std::vector<float> Scorer::losses(const Batch& batch) const {
  backend_.write_values(inputs_.tokens, batch.tokens);
  backend_.write_values(inputs_.targets, batch.targets);
  program_.run();
  return backend_.read_values<float>(losses_);
}

std::optional<double> split_loss(const Config& config, Backend& backend, const Tensor& weights, const Split& split,
                                 Group& group, const std::vector<int>& workers,
                                 const std::function<bool()>& must_stop) {
  constexpr double kRoundSeconds = 0.25;
  const int64_t length = std::min(config.model.context, split.predictions());
  const int64_t sequences = std::min(config.train.microbatch_size, divide_up(split.predictions(), length));
  const int64_t batches = divide_up(split.predictions(), sequences * length);
  const int64_t turn = std::ranges::find(workers, group.index()) - workers.begin();
  const int64_t turns = std::ssize(workers);
  std::vector<double> own;
  std::optional<Scorer> scorer;
  group.run_checked([&] { scorer.emplace(config, backend, weights, sequences, length); });
  for (int64_t index = turn < turns ? turn : batches;;) {
    group.run_checked([&] {
      for (const Stopwatch round; index < batches && round.seconds() < kRoundSeconds; index += turns) {
        Batch batch;
        for (int64_t i = 0; i < sequences; ++i) split.append_window(index * sequences + i, length, batch);
        const std::vector<float> each = scorer->losses(batch);
        own.push_back(std::accumulate(each.begin(), each.end(), 0.0));
      }
    });
    if (std::ranges::min(group.gather(index)) >= batches) break;
    if (must_stop()) return std::nullopt;
  }
  const auto sums = group.gather(own);
  double total = 0;
  for (int64_t index = 0; index < batches; ++index) total += sums[workers[index % turns]][index / turns];
  return total / static_cast<double>(split.predictions());
}

}  // namespace lockstep
