// Times collectives over rotating subsets of the ranks, and checks every result.
#pragma once

#include "kernels/collectives/group.h"
#include "triage/fleet/links/trial.h"

namespace lockstep::fleet {

struct LinkTestRequest {
  double seconds = 30;
  /// 0 for the default of this kind of device.
  int64_t bytes = 0;
  /// The host, or on one host the device, to hold in every subset.
  std::optional<std::string> include;
  uint64_t seed = 0;
  bool is_crowded = false;
  bool drill = false;
};

/// Every member calls it. `keep` gets the trials of each round, on every member.
void test_links(const LinkTestRequest& request, Group& group, Backend& backend,
                const std::function<void(const std::vector<LinkTrial>&)>& keep);

}  // namespace lockstep::fleet
