// One timed, verified collective among some devices, and its line in a file of trials.
#pragma once

#include <string>
#include <vector>

#include "kernels/support/file.h"

namespace lockstep::fleet {

struct LinkTrial {
  /// "all-reduce" or "pair".
  std::string kind;
  /// Such as node7/gpu3, or only a host.
  std::vector<std::string> devices;
  int64_t bytes = 0;
  double seconds = 0;
  /// Those that received a wrong result.
  std::vector<std::string> wrong{};
  /// Its ranks shared cores, or had no link between them, so its time says little.
  bool is_crowded = false;
  /// It repeats the one before without the host that was held in.
  bool is_control = false;
  bool drill = false;
  int64_t unix_time = 0;
  auto fields() { return std::tie(kind, devices, bytes, seconds, wrong, is_crowded, is_control, drill, unix_time); }
};

/// A torn last line is passed over.
std::vector<LinkTrial> read_link_trials(const Path& path);
void append_link_trials(const Path& path, const std::vector<LinkTrial>& trials);

}  // namespace lockstep::fleet
