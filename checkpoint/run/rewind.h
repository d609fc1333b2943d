// Taking a run that nobody is writing back to an earlier step, and undoing that.
#pragma once

#include "checkpoint/run/folder.h"

namespace lockstep {

struct Rewound {
  /// The step that is kept last.
  int64_t step = 0;
  int64_t abandoned_steps = 0;
  std::vector<int64_t> superseded_checkpoints{};
  /// The checkpoint from which train redoes the steps up to `step`, or the run's first step.
  int64_t resumes_from = 0;
  bool cuts_damage = false;
  /// Where the whole of a damaged ledger was kept before it was cut.
  std::optional<Path> damaged_ledger{};
};

/// What `rewind_run` would do. It changes nothing, and the run may be training.
Rewound plan_rewind(const RunFolder& folder, int64_t step);
Rewound rewind_run(const RunFolder& folder, int64_t step);

/// Brings back what the last rewind set aside, unless `is_dry`. Refuses if the run has been launched since.
Rewound undo_rewind(const RunFolder& folder, bool is_dry);

}  // namespace lockstep
