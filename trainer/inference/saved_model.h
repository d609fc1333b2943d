// A model's weights, from wherever a command was pointed.
#pragma once

#include "checkpoint/state/checkpoint.h"
#include "kernels/ops/op_list.h"
#include "kernels/support/console.h"
#include "kernels/support/file.h"
#include "trainer/config/config.h"

namespace lockstep {

struct SavedModel {
  /// `target` is a run (its newest checkpoint is taken), a checkpoint, or a Hugging Face folder.
  SavedModel(const Path& target, const Console& console);

  /// The working weights, rounded as training would have them, in a buffer that `buffers` gets and allocates.
  Tensor upload(Backend& backend, Buffers& buffers) const;

  Config config;
  /// Left out for a Hugging Face folder.
  std::optional<int64_t> step;
  /// As a checkpoint stores the config.
  std::string setup;
  StateSource state;
};

}  // namespace lockstep
