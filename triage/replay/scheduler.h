// Shares stretches out among teams of ranks, within the budget, and keeps a bookmark as it goes.
#pragma once

#include "triage/replay/replay.h"

namespace lockstep {

struct Replayed {
  std::vector<Evidence> stretches;
  /// Empty unless the budget ran out.
  std::string why_unfinished;
};

/// Every member calls it and gets the same. `stretches` are taken in their order.
Replayed replay_in_teams(Session& session, Group& group, const std::vector<Stretch>& stretches);

}  // namespace lockstep
