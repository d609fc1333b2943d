// Every family's forward and backward passes, as op lists over the shared ops.
#pragma once

#include <functional>

#include "kernels/ops/op_list.h"
#include "model/architecture.h"

namespace lockstep {

/// What an op list reads and does not own.
struct ModelInputs {
  /// The working weights, flat. Their type is that of the activations and gradients too.
  Tensor weights{};
  /// int32, with a row for each position of each sequence.
  Tensor tokens{};
  Tensor targets{};
  /// MicrobatchScalars. Only training reads them.
  Tensor scalars{};
  /// From `rope_angles`, for a family that rotates.
  Tensor angles{};
  int64_t sequences = 1;
  /// The head makes logits for this many tokens at a time, or if 0 for as many as suit the device. No bit depends on
  /// it, nor on `on_gpu`.
  int64_t head_chunk = 0;
  bool on_gpu = false;
  Arithmetic arithmetic{};
};

/// Called when a parameter's gradient is complete, to append the ops that consume it.
using GradientSink = std::function<void(OpList& list, const Parameter& parameter, const Tensor& gradient)>;

/// Forward and backward. `loss_sum` (one FP32) gets the sum of the tokens' losses.
OpList training_ops(const Architecture& model, const ModelInputs& inputs, const Tensor& loss_sum,
                    const GradientSink& sink);

/// Forward, without dropout. `losses` (FP32) gets a row for each token.
OpList scoring_ops(const Architecture& model, const ModelInputs& inputs, const Tensor& losses);

/// A paged cache, and where the tokens of one pass stand in it. All but `cache` are int32.
struct Decoding {
  /// A row for each position, with each layer's keys and then its values.
  Tensor cache{};
  int64_t page_size = 1;
  /// As in PagedAttention.
  Tensor positions{}, sequences{}, pages{};
  /// For each token, its row of the cache.
  Tensor slots{};
  /// The tokens whose logits are wanted.
  Tensor outputs{};
};

inline int64_t cache_width(const Architecture& model) { return model.layers * 2 * model.key_width(); }

/// Forward over tokens of any sequences, whose earlier positions are in the cache or among them. The ops that only move
/// rows have the phase `move`, and the last two make the `logits`.
OpList decoding_ops(const Architecture& model, const ModelInputs& inputs, const Decoding& decoding,
                    const Tensor& logits);

}  // namespace lockstep
