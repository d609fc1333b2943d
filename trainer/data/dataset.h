// A microbatch's tokens are a pure function of recipe, step and index: there is no loader state to save or lose.
#pragma once

#include "kernels/numbers/digest.h"
#include "kernels/support/bytes.h"
#include "trainer/data/corpus.h"

namespace lockstep {

/// Sequences laid end to end. A target of -1 marks padding.
struct Batch {
  std::vector<int32_t> tokens;
  std::vector<int32_t> targets;

  Digest digest() const;
};

/// A part of a corpus, cut into windows that follow each other and share one token.
struct Split {
  std::shared_ptr<const Corpus> corpus;
  int64_t first = 0;
  int64_t size = 0;

  /// Every token but the first is predicted once.
  int64_t predictions() const { return size > 0 ? size - 1 : 0; }
  /// Appends a window of `length` predictions, padded if it runs past the end.
  void append_window(int64_t window, int64_t length, Batch& batch) const;
};

/// Where `index` lands in a seeded shuffle of 0 to `count` - 1, in constant memory.
int64_t shuffled(int64_t index, int64_t count, uint64_t seed, int64_t epoch);

/// Deals sequences to sources by their shares, as evenly as can be. Gives the source of one, and its number there.
std::pair<size_t, Int128> deal_sequence(Int128 sequence, const std::vector<int64_t>& shares);

class Dataset {
 public:
  /// Replay needs no validation files, so they can be left unopened.
  explicit Dataset(const Config& config, bool with_validation = true);

  /// Each epoch of a source visits every whole window of it once, in a new order.
  Batch microbatch(int64_t step, int64_t index) const;
  const Corpus& corpus() const { return *sources_.front().corpus; }
  /// The parts that are trained on: one, or one for each entry of a mix.
  const std::vector<Split>& sources() const { return sources_; }
  /// Takes a new place in the data.
  void skip(const DataConfig& data) { skip_ = data.skip, skipped_sequences_ = data.skip_sequences; }
  const Split& validation() const { return validation_; }
  /// Sets the fingerprints of the data keys.
  void sign(Config& config) const;
  /// What a user should hear before training: text that is read as bytes, and validation data that is trained on.
  std::vector<std::string> warnings() const;

 private:
  uint64_t seed_;
  int64_t length_, microbatches_, microbatch_size_, skip_, skipped_sequences_;
  std::vector<Split> sources_;
  std::vector<int64_t> shares_;
  bool has_own_validation_ = false;
  Split validation_;
};

/// The validation split of a stored run. Refuses files that have changed since.
Split stored_validation(const Config& config);

}  // namespace lockstep
