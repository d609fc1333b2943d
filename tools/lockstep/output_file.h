// A file that a command is asked to write beside its answer.
#pragma once

#include <optional>

#include "kernels/support/file.h"

namespace lockstep {

/// Learns before a long search, and not after it, that a file cannot be written. Only a file of `suffix` is replaced.
std::optional<Path> output_file(const std::optional<std::string>& name, const char* flag, const char* suffix,
                                bool writes);

}  // namespace lockstep
