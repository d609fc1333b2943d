// One program that takes the tokens of many sequences through a model at once, over a paged key/value cache.
#pragma once

#include "model/transformer.h"
#include "trainer/config/config.h"

namespace lockstep {

/// No bit depends on these.
struct DecoderSizes {
  /// At once, and the tokens of one pass.
  int64_t sequences = 1;
  int64_t rows = 256;
  /// In positions: a page, the longest sequence, and the whole cache.
  int64_t page = 16;
  int64_t context = 1;
  int64_t cache = 1;
};

/// One sequence's part in a pass.
struct Feed {
  std::span<const int32_t> tokens;
  int64_t first_position = 0;
  std::span<const int32_t> pages;
  /// So many of its last tokens get logits.
  int64_t outputs = 0;
};

class Decoder {
 public:
  Decoder(const Config& config, Backend& backend, const Tensor& weights, const DecoderSizes& sizes);

  /// Gives the device its inputs, and returns the ops to run, cut to this pass's rows. Their positions in the list are
  /// the same in every pass.
  std::span<const Op> prepare(std::span<const Feed> feeds);
  const std::vector<Op>& ops() const { return ops_; }
  /// Of the prepared pass: the positions of the rows of `op`'s output, and the logits.
  Tensor positions_of(const Op& op) const;
  bool makes_logits(const Op& op) const { return &op == &ops_.back(); }
  Tensor logits() const { return logits_.row_range(0, outputs_); }

  /// Nothing if too few are free.
  std::optional<std::vector<int32_t>> take_pages(int64_t positions);
  void release(const std::vector<int32_t>& pages);
  /// The rows of a page's positions.
  Tensor page(int32_t number) const { return decoding_.cache.row_range(number * sizes_.page, sizes_.page); }

 private:
  struct Scaled {
    Tensor* tensor;
    int64_t rows_each;
    const int64_t* count;
  };

  Backend& backend_;
  DecoderSizes sizes_;
  Buffers buffers_;
  /// A row each for the tokens, their positions, sequences and slots, the outputs, and the positions of those.
  Tensor indices_;
  ModelInputs inputs_;
  Decoding decoding_;
  Tensor logits_;
  Program program_;
  std::vector<Op> ops_;
  std::vector<Scaled> scaled_;
  int64_t rows_ = 0;
  int64_t outputs_ = 0;
  /// The next to be taken is the last.
  std::vector<int32_t> free_pages_;
};

}  // namespace lockstep
