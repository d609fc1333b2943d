// A replay of a PyTorch job runs the user's script, as the ledger names it. Nobody should run that unseen.
#pragma once

#include "tools/lockstep/job.h"
#include "triage/triage.h"

namespace lockstep {

/// It shows the commands, and refuses unless `is_given` or the user then says yes.
Consent ask_before_running(const Job& job, bool is_given);

}  // namespace lockstep
