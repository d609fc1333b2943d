// Every reader of a file that a user or a damaged disk may supply, for the fuzzer and for the seeded property test.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kernels/support/file.h"

namespace lockstep::fuzz {

struct Reader {
  std::string name;
  /// Inputs that it accepts.
  std::function<std::vector<std::string>()> seeds;
  /// Puts the input in files in `folder`, and reads them as the command does.
  std::function<void(const std::string& input, const Path& folder)> read;
};

const std::vector<Reader>& readers();

/// What is wrong with how it took the input. A refusal must have the exit code of bad input or damage, and name a file.
std::optional<std::string> try_reader(const Reader& reader, const std::string& input, const Path& folder);

}  // namespace lockstep::fuzz
