// A model's weights, from wherever a command was pointed.
#pragma once

#include "checkpoint/ledger/records.h"
#include "checkpoint/state/checkpoint.h"
#include "kernels/ops/op_list.h"
#include "kernels/support/console.h"
#include "kernels/support/file.h"
#include "trainer/config/config.h"

namespace lockstep {

struct SavedModel {
  /// `target` is a run (its newest checkpoint is taken), a checkpoint, a Hugging Face folder or a name on the hub.
  SavedModel(const Path& target, const Console& console);

  Config config;
  /// Left out for a Hugging Face folder.
  std::optional<int64_t> step;
  /// As a checkpoint stores the config.
  std::string setup;
  StateSource state;
  /// What gives these very weights again, from any folder.
  std::string origin;
};

/// Fills `working` with the rounded weights, and returns the digests that the host takes before and after rounding.
Replica upload_weights(const StateSource& state, const std::string& name, Backend& backend, const Tensor& working);

}  // namespace lockstep
