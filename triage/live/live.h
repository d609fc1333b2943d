// Live triage: on the suspect hardware, by halves, and then again until a fault that comes and goes has had its chance.
#pragma once

#include "triage/run/session.h"

namespace lockstep {

/// Every member calls it and gets the same report.
Report triage_live(Session& session, Group& group);

}  // namespace lockstep
