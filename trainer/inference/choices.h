// Multiple-choice items in the manner of HellaSwag: a context, several endings, and the right one.
#pragma once

#include "trainer/inference/scorer.h"

namespace lockstep {

struct ChoiceItem {
  std::vector<int32_t> context;
  std::vector<std::vector<int32_t>> endings;
  int64_t label = 0;
};

/// Reads JSON Lines of {"context": [ids], "endings": [[ids], ...], "label": n}.
std::vector<ChoiceItem> read_choices(const Path& path, const Architecture& model);

struct ChoiceScore {
  int64_t items = 0;
  /// Right by the least total loss of an ending, and by the least loss per token.
  int64_t right = 0;
  int64_t right_per_token = 0;
};

/// One sequence an ending, in which only the ending is scored. A context that does not fit loses its beginning.
Batch batch_for(const ChoiceItem& item, const Architecture& model);
/// The ending with the least loss, of those of such a batch: in all, or for each token.
int64_t best_ending(const ChoiceItem& item, const std::vector<float>& losses, bool per_token);

/// A batch is an item. Its bits are a hash of its losses, but for the lowest two, which `count_right` reads.
std::vector<Score> score_choices(const std::vector<ChoiceItem>& items, const std::vector<ScoreTask>& tasks,
                                 const Config& config, Backend& backend, const Tensor& weights, Group& group);
ChoiceScore count_right(const std::vector<Score>& scores);

}  // namespace lockstep
