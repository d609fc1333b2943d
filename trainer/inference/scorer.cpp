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

SplitScorer::SplitScorer(const Config& config, Backend& backend, const Tensor& weights, const Split& split,
                         Group& group)
    : split_(split),
      group_(group),
      length_(std::min(config.model.context, split.predictions())),
      sequences_(std::min(config.train.microbatch_size, divide_up(split.predictions(), length_))) {
  group.run_checked([&] { scorer_.emplace(config, backend, weights, sequences_, length_); });
}

std::optional<std::vector<Score>> SplitScorer::score(const std::vector<Task>& tasks,
                                                     const std::function<bool()>& must_stop) {
  constexpr double kRoundSeconds = 0.25;
  std::vector<Score> own;
  for (size_t next = 0;;) {
    group_.run_checked([&] {
      for (const Stopwatch round; next < tasks.size() && round.seconds() < kRoundSeconds; ++next) {
        if (tasks[next].rank != group_.self().rank) continue;
        Batch batch;
        for (int64_t i = 0; i < sequences_; ++i)
          split_.append_window(tasks[next].batch * sequences_ + i, length_, batch);
        const std::vector<float> each = scorer_->losses(batch);
        own.push_back(
            {tasks[next].batch, tasks[next].rank, batch.digest(), std::accumulate(each.begin(), each.end(), 0.0)});
      }
    });
    if (std::ranges::min(group_.gather(next)) == tasks.size()) break;
    if (must_stop()) return std::nullopt;
  }
  const auto all = group_.gather(own);
  std::vector<size_t> taken(all.size());
  std::vector<Score> scores;
  for (const Task& task : tasks) {
    const int member = group_.index_of(task.rank);
    scores.push_back(all[member][taken[member]++]);
  }
  return scores;
}

double SplitScorer::mean(const std::vector<Score>& scores) const {
  double total = 0;
  for (const Score& score : scores) total += score.sum;
  return total / static_cast<double>(split_.predictions());
}

}  // namespace lockstep
