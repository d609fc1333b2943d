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

/// The members of `group` share the items.
ChoiceScore score_choices(const std::vector<ChoiceItem>& items, const Config& config, Backend& backend,
                          const Tensor& weights, Group& group);

}  // namespace lockstep
