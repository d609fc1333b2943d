// The loss of a model on given tokens, for validation and evaluation.
#pragma once

#include "kernels/collectives/group.h"
#include "model/transformer.h"
#include "trainer/data/dataset.h"
#include "trainer/partition/partition.h"

namespace lockstep {

class Scorer {
 public:
  /// For batches of `sequences` by `length` tokens, under the working `weights`. If those are gathered, they are
  /// those of `shards`, and each call is a round in which all its ranks take part.
  Scorer(const Config& config, Backend& backend, const Tensor& weights, int64_t sequences, int64_t length,
         Partition* shards = nullptr);

  /// Of each token; 0 for padding.
  std::vector<float> losses(const Batch& batch) const;
  /// A round in which this rank has no batch.
  void serve() const { run({}); }

 private:
  OpList make_ops(const Architecture& model);
  void run(const OpRunner& runner) const;

  Backend& backend_;
  Partition* shards_;
  Buffers buffers_;
  ModelInputs inputs_;
  Tensor losses_;
  Moves moves_;
  Program program_;
};

/// What a device got for one batch: of a split, the bits of its summed loss.
struct Score {
  int64_t batch = 0;
  int32_t rank = 0;
  Digest tokens = 0;
  Digest bits = 0;
  bool is_finite = true;
  auto fields() { return std::tie(batch, rank, tokens, bits, is_finite); }
};

struct ScoreTask {
  int64_t batch = 0;
  int rank = 0;
};

/// Gives each member its `own` scores, and returns all in the order of `tasks`.
std::vector<Score> gather_scores(const std::vector<Score>& own, const std::vector<ScoreTask>& tasks, Group& group);

/// Every member of the group makes the same calls. No result depends on who computes it.
class SplitScorer {
 public:
  SplitScorer(const Config& config, Backend& backend, const Tensor& weights, const Split& split, Group& group,
              Partition* shards = nullptr);
  int64_t batches() const { return divide_up(split_.predictions(), sequences_ * length_); }
  /// In the order of `tasks`. All members call `must_stop` together a few times a second, and give up if it says so,
  /// or if the weights were not gathered rightly.
  std::optional<std::vector<Score>> score(const std::vector<ScoreTask>& tasks, const std::function<bool()>& must_stop);
  /// Of the scores of all batches.
  double mean(const std::vector<Score>& scores) const;

 private:
  const Split& split_;
  Group& group_;
  Partition* shards_;
  int64_t length_, sequences_;
  std::optional<Scorer> scorer_;
};

}  // namespace lockstep
