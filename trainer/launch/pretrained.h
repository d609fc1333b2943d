// Taking a model from a Hugging Face folder, and handing one back.
#pragma once

#include "checkpoint/state/state.h"
#include "kernels/support/file.h"
#include "trainer/config/config.h"

namespace lockstep {

/// Sets the model's keys from the folder that model.from names, checks its tensors' names and shapes, and fingerprints
/// it.
void configure_from_folder(Config& config);
/// State 0 of a config that `configure_from_folder` has seen. Reading it refuses values that are not finite.
StateSource imported_state(const Config& config);

/// Writes a folder that transformers loads. Without `type`, the tensors keep the types that they were imported in if
/// that loses nothing, and are FP32 otherwise. Returns the type of the token embedding.
Type export_model(const Config& config, const StateSource& state, const Path& folder, std::optional<Type> type);

}  // namespace lockstep
