#include "trainer/inference/scorer.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "kernels/support/console.h"

namespace lockstep {

Scorer::Scorer(const Config& config, Backend& backend, const Tensor& weights, int64_t sequences, int64_t length,
               Partition* shards)
    : backend_(backend),
      shards_(shards),
      inputs_{.weights = weights,
              .tokens = buffers_.add(Type::int32, sequences * length, 1),
              .targets = buffers_.add(Type::int32, sequences * length, 1),
              .angles = config.model.rotates() ? buffers_.add(Type::fp32, length, config.model.head_size) : Tensor(),
              .sequences = sequences,
              .head_chunk = config.train.head_chunk,
              .on_gpu = backend.gpu_stream() != nullptr,
              .arithmetic = config.inference_arithmetic()},
      losses_(buffers_.add(Type::fp32, sequences * length, 1)),
      program_(backend, make_ops(config.model)) {
  buffers_.allocate(backend);
  if (inputs_.angles) backend.write_values(inputs_.angles, rope_angles(config.model, length));
}

OpList Scorer::make_ops(const Architecture& model) {
  OpList list = scoring_ops(model, inputs_, losses_);
  if (shards_ != nullptr) moves_ = add_moves(shards_->ops(), list, {}, buffers_);
  return list;
}

void Scorer::run(const OpRunner& runner) const {
  if (shards_ == nullptr) return program_.run();
  const StepSchedule schedule{program_.ops(), {}, moves_.items};
  const auto alone = solo_group({});
  shards_->executor(*alone, schedule).run_through(runner);
  shards_->count_traffic(backend_, moves_, {});
}

std::vector<float> Scorer::losses(const Batch& batch) const {
  backend_.write_values(inputs_.tokens, batch.tokens);
  backend_.write_values(inputs_.targets, batch.targets);
  run([&](const Op& op) { backend_.run(op); });
  return backend_.read_values<float>(losses_);
}

SplitScorer::SplitScorer(const Config& config, Backend& backend, const Tensor& weights, const Split& split,
                         Group& group, Partition* shards)
    : split_(split),
      group_(group),
      shards_(shards),
      length_(std::min(config.model.context, split.predictions())),
      sequences_(std::min(config.train.microbatch_size, divide_up(split.predictions(), length_))) {
  group.run_checked([&] { scorer_.emplace(config, backend, weights, sequences_, length_, shards); });
}

std::optional<std::vector<Score>> SplitScorer::score(const std::vector<ScoreTask>& tasks,
                                                     const std::function<bool()>& must_stop) {
  constexpr double kRoundSeconds = 0.25;
  std::map<int, std::vector<int64_t>> queues;
  size_t longest = 0;
  for (const ScoreTask& task : tasks) {
    queues[task.rank].push_back(task.batch);
    longest = std::max(longest, queues[task.rank].size());
  }
  const int rank = group_.self().rank;
  const std::vector<int64_t>& queue = queues[rank];
  const size_t rounds = shards_ != nullptr ? longest : queue.size();
  const auto is_late = [&](const Stopwatch& watch) {
    return shards_ != nullptr ? group_.any(watch.seconds() >= kRoundSeconds) : watch.seconds() >= kRoundSeconds;
  };
  std::vector<Score> own;
  for (size_t next = 0;;) {
    DeferredFailure failure;
    for (const Stopwatch watch; next < rounds && !is_late(watch); ++next) {
      Batch batch;
      failure.run([&] {
        for (int64_t i = 0; i < sequences_ && next < queue.size(); ++i)
          split_.append_window(queue[next] * sequences_ + i, length_, batch);
      });
      if (failure || next >= queue.size()) {
        if (shards_ != nullptr) scorer_->serve();
        continue;
      }
      const std::vector<float> each = scorer_->losses(batch);
      const double sum = std::accumulate(each.begin(), each.end(), 0.0);
      own.push_back({queue[next], rank, batch.digest(), std::bit_cast<Digest>(sum), std::isfinite(sum)});
    }
    const bool lacked_weights = shards_ != nullptr && !shards_->take_traffic()->ranks.front().had_weights;
    failure.raise(group_);
    if (group_.any(lacked_weights)) {
      Console(group_.index() == 0)
          .say("warning: weights changed in memory or on their way while they were being scored");
      return std::nullopt;
    }
    if (!group_.any(next < rounds)) break;
    if (must_stop()) return std::nullopt;
  }
  return gather_scores(own, tasks, group_);
}

std::vector<Score> gather_scores(const std::vector<Score>& own, const std::vector<ScoreTask>& tasks, Group& group) {
  const auto all = group.gather(own);
  std::vector<size_t> taken(all.size());
  std::vector<Score> scores;
  for (const ScoreTask& task : tasks) {
    const int member = group.index_of(task.rank);
    scores.push_back(all[member][taken[member]++]);
  }
  return scores;
}

double SplitScorer::mean(const std::vector<Score>& scores) const {
  double total = 0;
  for (const Score& score : scores) total += std::bit_cast<double>(score.bits);
  return total / static_cast<double>(split_.predictions());
}

}  // namespace lockstep
