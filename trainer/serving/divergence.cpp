#include "trainer/serving/divergence.h"

#include <algorithm>
#include <cmath>

#include "trainer/data/corpus.h"

namespace lockstep {
namespace {

/// Windows are spread over the text. Many are short, since each has only one position 0.
constexpr int64_t kLongWindows = 16, kLongWindow = 192, kShortWindows = 256, kShortWindow = 2;

void pose_windows(const Corpus& corpus, int64_t context, Batcher& batcher) {
  for (const auto& [count, most] : {std::pair{kLongWindows, kLongWindow}, {kShortWindows, kShortWindow}}) {
    const int64_t length = std::min({most, context, corpus.size()});
    for (int64_t window = 0; window < count * most / length; ++window) {
      std::vector<int32_t> text(length);
      corpus.read((corpus.size() - length) * window / (count * most / length), text);
      batcher.add(0, {.prompt = {text.front()}, .length = length, .sampling = {.temperature = 0}},
                  std::vector(text.begin() + 1, text.end()));
    }
  }
}

}  // namespace

UsualActivations::UsualActivations(const Config& config, const std::vector<std::string>& files, int64_t context,
                                   Batcher& batcher, Group& group) {
  for (const Op* op : batcher.guards().ops()) addresses_.push_back(op->address);
  usual_.resize(2 * addresses_.size());
  group.run_checked_at_length([&] {
    const Corpus corpus(files, config, 1);
    if (corpus.size() < 2) refuse("guard.divergence: {} has too few tokens to learn from", corpus.name());
    for (pose_windows(corpus, context, batcher); !batcher.is_idle();) {
      for (const Completion& done : batcher.run_pass()) {
        for (size_t i = 0; i < usual_.size(); ++i) usual_[i].include(done.sizes[i]);
      }
    }
  });
  // A faulty device would learn wider ranges than the others.
  for (const std::vector<SizeRange>& theirs : group.gather(usual_)) {
    for (size_t i = 0; i < usual_.size(); ++i)
      usual_[i] = {std::max(usual_[i].least, theirs[i].least), std::min(usual_[i].most, theirs[i].most)};
  }
}

Divergent UsualActivations::departure_of(const std::vector<SizeRange>& sizes) const {
  constexpr double kFurthest = 1e18;
  Divergent found;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Address& address = addresses_[i / 2];
    const auto over = [&](double a, double b) { return a > b ? std::min(std::sqrt(a / b), kFurthest) : 1; };
    const double factor = std::max(over(sizes[i].most, usual_[i].most), over(usual_[i].least, sizes[i].least));
    if (found.by_layer.empty() || found.by_layer.back().first != address.place())
      found.by_layer.emplace_back(address.place(), 1);
    found.by_layer.back().second = std::max(found.by_layer.back().second, factor);
    if (factor <= found.factor) continue;
    found.factor = factor;
    found.op = address.text();
  }
  return found;
}

}  // namespace lockstep
