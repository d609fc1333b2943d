// Ranks devices by what kernel logs and past runs say of them.
#pragma once

#include "triage/fleet/assessment.h"

namespace lockstep::fleet {

struct SentinelRequest {
  /// Logs and runs. `-` is stdin, and none means this host's kernel.
  std::vector<std::string> sources;
  /// For a log whose lines name no host.
  std::optional<std::string> host;
  /// The cores of a host, if it is known.
  std::optional<int64_t> cores;
  /// What the fleet's history knows of hosts.
  NodeNames names;
};

Assessment keep_watch(const SentinelRequest& request);

}  // namespace lockstep::fleet
