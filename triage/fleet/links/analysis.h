// Attributes slow and wrong trials to a host, a device or a link.
#pragma once

#include "triage/fleet/assessment.h"
#include "triage/fleet/links/trial.h"

namespace lockstep::fleet {

struct LinkQuestion {
  /// The slowdown for which to say how many trials are needed.
  double effect = 0.003;
  /// The only host or device to ask about, which takes fewer trials.
  std::optional<std::string> only;
};

/// `trials` are in the order of time. The chance of naming anything in a healthy fleet is at most 1%.
Assessment analyse_links(std::vector<LinkTrial> trials, const LinkQuestion& question);

}  // namespace lockstep::fleet
