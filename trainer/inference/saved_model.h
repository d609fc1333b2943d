// A model's weights, from wherever a command was pointed.
#pragma once

#include "checkpoint/state/checkpoint.h"
#include "kernels/ops/op_list.h"
#include "kernels/support/console.h"
#include "kernels/support/file.h"
#include "trainer/config/config.h"

namespace lockstep {

/// `target` is a run (its newest checkpoint is taken), a checkpoint, or a Hugging Face folder, which gives only the
/// setup and the state.
Checkpoint read_saved(const Path& target, const Console& console);

struct SavedModel {
  SavedModel(const Path& target, const Console& console);

  /// The working weights, rounded as training would have them, in a buffer that `buffers` gets and allocates.
  Tensor upload(Backend& backend, Buffers& buffers) const;

  Config config;
  /// Left out for a Hugging Face folder.
  std::optional<int64_t> step;
  /// The master weights.
  std::vector<float> weights;
};

}  // namespace lockstep
