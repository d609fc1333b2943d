// Plays a scenario, and holds all that Lockstep says against the fault-free run and the faults that really struck.
#pragma once

#include "tests/simulator/cluster.h"

namespace lockstep::simulator {

struct Outcome {
  /// Each says which promise was broken, then a colon, and then how.
  std::vector<std::string> violations;
  /// What to count it under.
  std::vector<std::string> labels;
  /// Of all that was said, to show that a seed repeats.
  Digest transcript = 0;
};

Outcome play(const Scenario& scenario, const Files& files);

}  // namespace lockstep::simulator
