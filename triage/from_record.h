// Triage from the record: needs neither the suspect hardware nor a second occurrence.
#pragma once

#include "kernels/support/console.h"
#include "trainer/stepper.h"
#include "triage/subject.h"

namespace lockstep {

/// Every member calls it and gets the same report.
Report triage_from_record(const Subject& subject, Stepper& stepper, Group& group, const Console& console);

/// What the exact checks find in the records of `range`, with no replay.
std::vector<Finding> findings_in_ledger(const Ledger& ledger, StepRange range);

}  // namespace lockstep
