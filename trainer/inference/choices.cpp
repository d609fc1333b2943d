#include "trainer/inference/choices.h"

#include <algorithm>
#include <numeric>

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

/// One sequence an ending, in which only the ending is scored. A context that does not fit loses its beginning.
Batch batch_for(const ChoiceItem& item, int64_t length) {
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

void judge(const ChoiceItem& item, const std::vector<float>& losses, ChoiceScore& score) {
  const int64_t length = std::ssize(losses) / std::ssize(item.endings);
  std::vector<double> totals;
  std::vector<double> means;
  for (int64_t e = 0; e < std::ssize(item.endings); ++e) {
    totals.push_back(std::accumulate(losses.begin() + e * length, losses.begin() + (e + 1) * length, 0.0));
    means.push_back(totals.back() / static_cast<double>(item.endings[e].size()));
  }
  score.right += std::ranges::min_element(totals) - totals.begin() == item.label ? 1 : 0;
  score.right_per_token += std::ranges::min_element(means) - means.begin() == item.label ? 1 : 0;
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

ChoiceScore score_choices(const std::vector<ChoiceItem>& items, const Config& config, Backend& backend,
                          const Tensor& weights, Group& group) {
  std::map<std::pair<int64_t, int64_t>, std::vector<const ChoiceItem*>> by_shape;
  for (size_t i = group.index(); i < items.size(); i += group.size()) {
    const auto longest = std::ranges::max(items[i].endings, {}, &std::vector<int32_t>::size).size();
    const auto needed = static_cast<int64_t>(items[i].context.size() + longest - 1);
    by_shape[{std::ssize(items[i].endings), std::min(config.model.positions, round_up(needed, kLengthStep))}].push_back(
        &items[i]);
  }
  ChoiceScore own;
  group.run_checked([&] {
    for (const auto& [shape, alike] : by_shape) {
      const Scorer scorer(config, backend, weights, shape.first, shape.second);
      for (const ChoiceItem* item : alike) judge(*item, scorer.losses(batch_for(*item, shape.second)), own);
    }
  });
  ChoiceScore all{std::ssize(items)};
  for (const auto& theirs : group.gather(std::vector{own.right, own.right_per_token})) {
    all.right += theirs[0];
    all.right_per_token += theirs[1];
  }
  return all;
}

}  // namespace lockstep
