// A Hugging Face config.json as an architecture, and back.
#pragma once

#include "kernels/support/value.h"
#include "model/architecture.h"

namespace lockstep {

/// Refuses, by name, any setting that would make transformers compute something else than we do. The dropout rates are
/// not looked at if `own_dropout`. `source` is for errors.
Architecture read_hub_config(const Value& json, const std::string& source, bool own_dropout);

/// `original` is the config.json that the model came from, or null. Its token ids are kept.
Value write_hub_config(const Architecture& model, const Value& original);

}  // namespace lockstep
