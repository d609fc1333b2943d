#include "trainer/inference/choices.h"

#include <algorithm>
#include <numeric>
#include "trainer/inference/sampling.h"

namespace lockstep {
namespace {

/// Lengths are rounded up to this, so that few op lists serve all items.
constexpr int64_t kLengthStep = 16;

std::vector<int32_t> token_list(const Value& value, std::string_view what, int64_t vocab) {
  if (value.kind() != Value::Kind::list || value.items().empty()) {
    refuse("{} must be a list of one or more token ids; tools/tokenize_data.py --choices makes such files", what);
  }
  std::vector<int32_t> tokens;
  for (const Value& token : value.items()) {
    if (token.kind() != Value::Kind::integer || token.integer() < 0 || token.integer() >= vocab) {
      refuse("{} holds {}, which is not in the vocabulary of {}", what, to_json(token), vocab);
    }
    tokens.push_back(static_cast<int32_t>(token.integer()));
  }
  return tokens;
}

ChoiceItem parse_item(const Value& json, const Architecture& model) {
  ChoiceItem item{token_list(json["context"], "'context'", model.vocab), {}};
  if (json["endings"].kind() != Value::Kind::list || json["endings"].items().size() < 2)
    refuse("'endings' must be a list of two or more");
  for (const Value& ending : json["endings"].items()) {
    item.endings.push_back(token_list(ending, "an ending", model.vocab));
    if (std::ssize(item.endings.back()) > model.positions)
      refuse("an ending is longer than the model's {} positions", model.positions);
  }
  item.label = json["label"].kind() == Value::Kind::integer ? json["label"].integer() : -1;
  if (item.label < 0 || item.label >= std::ssize(item.endings))
    refuse("'label' must be a number from 0 to {}", item.endings.size() - 1);
  return item;
}

int64_t length_for(const ChoiceItem& item, const Architecture& model) {
  const auto longest = std::ranges::max(item.endings, {}, &std::vector<int32_t>::size).size();
  return std::min(model.positions, round_up(static_cast<int64_t>(item.context.size() + longest - 1), kLengthStep));
}

}  // namespace

std::vector<ChoiceItem> read_choices(const Path& path, const Architecture& model) {
  const std::string text = read_input(path, int64_t{1} << 30);
  std::vector<ChoiceItem> items;
  int64_t number = 0;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::string_view line = std::string_view(text).substr(start, end - start);
    const std::string place = fmt::format("{}:{}", path.string(), ++number);
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    const Value json = parse_json(line, place);
    try {
      items.push_back(parse_item(json, model));
    } catch (const Error& error) {
      refuse("{}: {}", place, error.what());
    }
  }
  if (items.empty()) refuse("{}: has no items", path.string());
  return items;
}

Batch batch_for(const ChoiceItem& item, const Architecture& model) {
  const int64_t length = length_for(item, model);
  Batch batch;
  for (const std::vector<int32_t>& ending : item.endings) {
    const int64_t kept = std::min(std::ssize(item.context), length + 1 - std::ssize(ending));
    const size_t end = batch.tokens.size() + length;
    batch.tokens.insert(batch.tokens.end(), item.context.end() - kept, item.context.end());
    batch.tokens.insert(batch.tokens.end(), ending.begin(), ending.end() - 1);
    batch.targets.insert(batch.targets.end(), kept - 1, -1);
    batch.targets.insert(batch.targets.end(), ending.begin(), ending.end());
    batch.tokens.resize(end, 0);
    batch.targets.resize(end, -1);
  }
  return batch;
}

int64_t best_ending(const ChoiceItem& item, const std::vector<float>& losses, bool per_token) {
  const int64_t length = std::ssize(losses) / std::ssize(item.endings);
  std::vector<double> totals(item.endings.size());
  for (int64_t e = 0; e < std::ssize(item.endings); ++e) {
    totals[e] = std::accumulate(losses.begin() + e * length, losses.begin() + (e + 1) * length, 0.0) /
                static_cast<double>(per_token ? item.endings[e].size() : 1);
  }
  return std::ranges::min_element(totals) - totals.begin();
}

std::vector<Score> score_choices(const std::vector<ChoiceItem>& items, const std::vector<ScoreTask>& tasks,
                                 const Config& config, Backend& backend, const Tensor& weights, Group& group) {
  std::vector<Score> own;
  std::map<std::pair<int64_t, int64_t>, std::vector<size_t>> by_shape;
  for (const ScoreTask& task : tasks) {
    if (task.rank != group.self().rank) continue;
    by_shape[{std::ssize(items[task.batch].endings), length_for(items[task.batch], config.model)}].push_back(
        own.size());
    own.push_back({task.batch, task.rank});
  }
  group.run_checked_at_length([&] {
    for (const auto& [shape, alike] : by_shape) {
      const Scorer scorer(config, backend, weights, shape.first, shape.second);
      for (const size_t i : alike) {
        const ChoiceItem& item = items[own[i].batch];
        const Batch batch = batch_for(item, config.model);
        const std::vector<float> losses = scorer.losses(batch);
        own[i].tokens = batch.digest();
        own[i].is_finite = are_finite(losses);
        own[i].bits = digest_of(losses, 0) << 2 | (best_ending(item, losses, true) == item.label ? 2 : 0) |
                      (best_ending(item, losses, false) == item.label ? 1 : 0);
      }
    }
  });
  return gather_scores(own, tasks, group);
}

ChoiceScore count_right(const std::vector<Score>& scores) {
  const auto count = [&](Digest bit) {
    return std::ranges::count_if(scores, [&](const Score& s) { return (s.bits & bit) != 0; });
  };
  return {std::ssize(scores), count(1), count(2)};
}

}  // namespace lockstep
