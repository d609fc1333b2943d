#include "trainer/data/dataset.h"

#include <algorithm>
#include <bit>

#include "kernels/numbers/philox.h"
#include "kernels/support/hash.h"

namespace lockstep {
namespace {

Split open_split(const Config& config, const std::string& key, const std::vector<std::string>& patterns,
                 int64_t stream) {
  try {
    auto corpus = std::make_shared<Corpus>(patterns, config.data.format, config.model.vocab, config.seed, stream,
                                           config.tokenizer);
    const int64_t size = corpus->size();
    return {std::move(corpus), 0, size};
  } catch (const Error& error) {
    fail(error.exit(), "{}: {}: {}", config.place(key), key, error.what());
  }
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

Dataset::Dataset(const Config& config, bool with_validation)
    : seed_(config.seed),
      length_(config.model.context),
      microbatches_(config.train.microbatches),
      microbatch_size_(config.train.microbatch_size),
      skip_(config.data.skip),
      training_(open_split(config, "data.train", config.data.train, 0)) {
  const auto held_out = static_cast<int64_t>(static_cast<double>(training_.size) * config.data.holdout);
  training_.size -= held_out;
  validation_ = {training_.corpus, training_.size, held_out};
  if (with_validation && !config.data.validation.empty()) {
    validation_ = open_split(config, "data.validation", config.data.validation, 1);
    if (validation_.size < 2) {
      refuse("{}: data.validation: {} ends at token {}, and a loss needs 2", config.place("data.validation"),
             validation_.corpus->name(), validation_.size);
    }
  }
  if (training_.predictions() < length_) {
    refuse("{}: data.train: too little data: the training part of {} ends at token {}, and one sequence needs {}",
           config.place("data.train"), training_.corpus->name(), training_.size, length_ + 1);
  }
}

Batch Dataset::microbatch(int64_t step, int64_t index) const {
  const int64_t windows = training_.predictions() / length_;
  const Int128 first = (Int128{step - 1 + skip_} * microbatches_ + index) * microbatch_size_;
  Batch batch;
  for (Int128 sequence = first; sequence < first + microbatch_size_; ++sequence) {
    const int64_t window =
        shuffled(static_cast<int64_t>(sequence % windows), windows, seed_, static_cast<int64_t>(sequence / windows));
    training_.append_window(window, length_, batch);
  }
  return batch;
}

Split stored_validation(const Config& config) {
  const bool apart = !config.data.validation.empty();
  const std::string key = apart ? "data.validation" : "data.train";
  Split split = apart ? open_split(config, key, config.data.validation, 1) : Dataset(config).validation();
  if (const auto stored = config.contents.find(key);
      stored == config.contents.end() || stored->second != split.corpus->fingerprint()) {
    refuse("{}: has changed since the run was trained on it; name it with --data to use it all the same",
           split.corpus->name());
  }
  return split;
}

void Dataset::sign(Config& config) const {
  config.contents["data.train"] = training_.corpus->fingerprint();
  if (validation_.corpus != training_.corpus) config.contents["data.validation"] = validation_.corpus->fingerprint();
}

}  // namespace lockstep
