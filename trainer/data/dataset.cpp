#include "trainer/data/dataset.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/numbers/philox.h"
#include "kernels/support/hash.h"
#include "kernels/support/text.h"
#include "trainer/data/overlap.h"

namespace lockstep {
namespace {

std::shared_ptr<Corpus> open_corpus(const Config& config, const std::string& key,
                                    const std::vector<std::string>& patterns, int64_t stream) {
  try {
    return std::make_shared<Corpus>(patterns, config, stream);
  } catch (const Error& error) {
    fail(error.exit(), "{}: {}: {}", config.place(key), key, error.what());
  }
}

Split whole_of(const std::shared_ptr<const Corpus>& corpus) { return {corpus, 0, corpus->size()}; }

/// In whole numbers, so that only the weights' ratios count, and no rounding builds up over a run.
std::vector<int64_t> shares_of(const std::vector<double>& weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<int64_t> shares(weights.size());
  std::ranges::transform(weights, shares.begin(),
                         [&](double weight) { return std::max<int64_t>(1, std::llround(weight / total * 0x1p32)); });
  return shares.empty() ? std::vector<int64_t>{1} : shares;
}

}  // namespace

Digest Batch::digest() const {
  return hash_bytes(std::as_bytes(std::span(targets)), hash_bytes(std::as_bytes(std::span(tokens))));
}

void Split::append_window(int64_t window, int64_t length, Batch& batch) const {
  const int64_t count = std::clamp<int64_t>(predictions() - window * length, 0, length);
  std::vector<int32_t> text(count + 1);
  if (count > 0) corpus->read(first + window * length, text);
  batch.tokens.insert(batch.tokens.end(), text.begin(), text.end() - 1);
  batch.targets.insert(batch.targets.end(), text.begin() + 1, text.end());
  batch.tokens.insert(batch.tokens.end(), length - count, 0);
  batch.targets.insert(batch.targets.end(), length - count, -1);
}

int64_t shuffled(int64_t index, int64_t count, uint64_t seed, int64_t epoch) {
  // A Feistel network permutes the next even power of two. Repeating it until the value fits permutes `count`.
  constexpr uint64_t kRounds = 6;
  const auto half_bits = std::max<int>(1, static_cast<int>(std::bit_width(static_cast<uint64_t>(count - 1)) + 1) / 2);
  const uint64_t mask = (uint64_t{1} << half_bits) - 1;
  auto value = static_cast<uint64_t>(index);
  do {
    uint64_t left = value >> half_bits;
    uint64_t right = value & mask;
    for (uint64_t round = 0; round < kRounds; ++round) {
      const uint64_t noise = random_bits(seed, Purpose::shuffle, epoch, static_cast<int64_t>(round << 32 | right))[0];
      left = std::exchange(right, left ^ (noise & mask));
    }
    value = left << half_bits | right;
  } while (value >= static_cast<uint64_t>(count));
  return static_cast<int64_t>(value);
}

std::pair<size_t, Int128> deal_sequence(Int128 sequence, const std::vector<int64_t>& shares) {
  // Each source takes its share of what those before it have left.
  int64_t rest = std::accumulate(shares.begin(), shares.end(), int64_t{0});
  for (size_t source = 0;; rest -= shares[source++]) {
    const auto taken = [&](Int128 count) { return (count * shares[source] + rest / 2) / rest; };
    if (taken(sequence + 1) > taken(sequence)) return {source, taken(sequence)};
    sequence -= taken(sequence);
  }
}

Dataset::Dataset(const Config& config, bool with_validation)
    : seed_(config.seed),
      length_(config.model.context),
      microbatches_(config.train.microbatches),
      microbatch_size_(config.train.microbatch_size),
      skip_(config.data.skip),
      skipped_sequences_(config.data.skip_sequences),
      shares_(shares_of(config.data.weights)),
      has_own_validation_(with_validation && !config.data.validation.empty()) {
  const std::shared_ptr<Corpus> corpus = open_corpus(config, "data.train", config.data.train, 0);
  const bool is_mix = shares_.size() > 1;
  const std::vector<int64_t> ends = is_mix ? corpus->pattern_ends() : std::vector{corpus->size()};
  if (is_mix)
    corpus->sign(fmt::format(", in a mix of {} with hash {}", ends.size(), hex(hash_bytes(pack(ends, shares_)))));
  std::vector<std::pair<int64_t, int64_t>> tails;
  for (int64_t first = 0; const int64_t end : ends) {
    const auto held_out = static_cast<int64_t>(static_cast<double>(end - first) * config.data.holdout);
    sources_.push_back({corpus, first, end - first - held_out});
    tails.emplace_back(end - held_out, end);
    first = end;
  }
  validation_ = is_mix ? whole_of(std::make_shared<Corpus>(*corpus, tails))
                       : Split{corpus, tails[0].first, tails[0].second - tails[0].first};
  if (has_own_validation_) {
    validation_ = whole_of(open_corpus(config, "data.validation", config.data.validation, 1));
    if (validation_.size < 2) {
      refuse("{}: data.validation: {} ends at token {}, and a loss needs 2", config.place("data.validation"),
             validation_.corpus->name(), validation_.size);
    }
  }
  for (size_t i = 0; i < sources_.size(); ++i) {
    if (sources_[i].predictions() >= length_) continue;
    refuse("{}: data.train: too little data: the training part of {} ends at token {}, and one sequence needs {}",
           config.place("data.train"), is_mix ? config.data.train[i] : corpus->name(), sources_[i].size, length_ + 1);
  }
}

Batch Dataset::microbatch(int64_t step, int64_t index) const {
  const Int128 first = (Int128{step - 1 + skip_} * microbatches_ + index) * microbatch_size_ + skipped_sequences_;
  if (first < 0)
    refuse("data.skip_sequences is {}, which puts step {} before the data's beginning", skipped_sequences_, step);
  Batch batch;
  for (Int128 sequence = first; sequence < first + microbatch_size_; ++sequence) {
    const auto [source, own] = deal_sequence(sequence, shares_);
    const int64_t windows = sources_[source].predictions() / length_;
    const int64_t window = shuffled(static_cast<int64_t>(own % windows), windows, seed_ + source * 0x9e3779b97f4a7c15,
                                    static_cast<int64_t>(own / windows));
    sources_[source].append_window(window, length_, batch);
  }
  return batch;
}

std::vector<std::string> Dataset::warnings() const {
  std::vector<std::string> all;
  if (const auto warning = corpus().warning() ? corpus().warning() : validation_.corpus->warning())
    all.push_back(*warning);
  std::vector<std::pair<int64_t, int64_t>> trained;
  trained.reserve(sources_.size());
  for (const Split& source : sources_) trained.emplace_back(source.first, source.first + source.size);
  const Corpus validation(*validation_.corpus, {{validation_.first, validation_.first + validation_.size}});
  if (const auto overlap =
          find_overlap(validation, Corpus(corpus(), trained), has_own_validation_ ? "data.validation" : "data.holdout"))
    all.push_back(*overlap + ", so the validation loss will look better than it is");
  return all;
}

Split stored_validation(const Config& config) {
  const bool apart = !config.data.validation.empty();
  const std::string key = apart ? "data.validation" : "data.train";
  Split split = apart ? whole_of(open_corpus(config, key, config.data.validation, 1)) : Dataset(config).validation();
  if (const auto stored = config.contents.find(key);
      stored == config.contents.end() || stored->second != split.corpus->fingerprint()) {
    refuse("{}: has changed since the run was trained on it; name it with --data to use it all the same",
           split.corpus->name());
  }
  return split;
}

void Dataset::sign(Config& config) const {
  config.contents["data.train"] = corpus().fingerprint();
  if (config.data.validation.empty()) config.contents.erase("data.validation");
  if (has_own_validation_) config.contents["data.validation"] = validation_.corpus->fingerprint();
}

}  // namespace lockstep
