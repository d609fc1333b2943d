// Turns a job's findings into a verdict. A device that differed once is a suspect, since a rare race looks the same.
#pragma once

#include "triage/job/hearing.h"

namespace lockstep {

/// Repeats each culprit's first wrong step to the confidence that was asked for, tries the suspect itself again, and
/// locates the fault. If the request says so, the last step of a clean run is repeated too.
void weigh(Session& session, Hearing& hearing, JobWorkload& job, Group& group, Report& report);

}  // namespace lockstep
