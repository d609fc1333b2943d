// What the run that a fork starts from knows today of the state that the fork takes.
#pragma once

#include "checkpoint/run/folder.h"

namespace lockstep {

struct ParentRun {
  Path run;
  /// Whether it still has that step. If not, nothing more is known.
  bool has_step = false;
  /// How far the steps up to that one are verified, and the first of them that a triage has found wrong.
  int64_t verified = 0;
  std::optional<int64_t> wrong_step{};
};

/// `checkpoint` need no longer be there. Nothing if the run that it lay in is gone or cannot be read.
std::optional<ParentRun> look_at_parent(const Path& checkpoint, int64_t step, Digest chain);

}  // namespace lockstep
