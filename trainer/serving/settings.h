// The keys of `lockstep infer`. docs/inference.md describes each.
#pragma once

#include "trainer/inference/decoder.h"

namespace lockstep {

struct ServerSettings {
  DecoderSizes sizes{.sequences = 32, .context = 0, .cache = 0};
  double shadow = 0.02;
  /// Passes between two checks of the weights, or 0 for none.
  int64_t weights = 64;
  bool cache = true;
  std::vector<std::string> divergence{};
  double departure = 1.5;
  /// Globs. A campaign's folder has been replaced by what it proposes.
  std::vector<std::string> protect{};
  /// What that campaign found them to cover.
  std::optional<double> coverage{};
  std::vector<std::string> on_event{};
  bool op_digests = true;
};

/// Reads KEY=VALUE arguments. Those for the precision and the math go into `config`.
ServerSettings read_server_settings(Config& config, const std::vector<std::string>& arguments);

/// For a program that takes sequences of up to `context` positions, `sequences` at once.
DecoderSizes sizes_for(const Config& config, int64_t sequences, int64_t context);

}  // namespace lockstep
