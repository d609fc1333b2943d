// Triage from the record: needs neither the suspect hardware nor a second occurrence.
#pragma once

#include "triage/run/session.h"

namespace lockstep {

/// Every member calls it and gets the same report.
Report triage_from_record(Session& session, Group& group);

/// What the exact checks find in the records of `range`, with no replay.
std::vector<Finding> findings_in_ledger(const Ledger& ledger, StepRange range);

}  // namespace lockstep
