// Taking a model from a Hugging Face folder, and handing one back.
#pragma once

#include "checkpoint/run/folder.h"
#include "kernels/support/console.h"
#include "trainer/config/config.h"

namespace lockstep {

/// The run's newest on its live branch, verified.
OpenCheckpoint newest_checkpoint(const RunFolder& folder, const Console& console,
                                 const std::function<void(const OpenCheckpoint&)>& hold = {});

/// Sets the model's keys and tokenizer from what model.from names, checks its tensors' names and shapes, and
/// fingerprints it. A hub name becomes the folder that it is fetched to, and a run its newest checkpoint.
void configure_from_folder(Config& config);
/// Whether `config`, as it was typed, asks for the model that `earlier` began from, or for one that has gone.
bool keeps_model(const Config& config, const Config& earlier);
/// State 0 of a config that `configure_from_folder` has seen. Reading it refuses values that are not finite.
StateSource imported_state(const Config& config);

/// Writes a folder that transformers loads. Without `type`, the tensors keep the types that they were imported in if
/// that loses nothing, and are FP32 otherwise. Returns the type of the token embedding.
Type export_model(const Config& config, const StateSource& state, const Path& folder, std::optional<Type> type);

}  // namespace lockstep
