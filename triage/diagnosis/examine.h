// Follows each of a report's first findings from the device down to the op, the element and the bit.
#pragma once

#include "triage/diagnosis/drift.h"

namespace lockstep {

/// Every member calls it. It gives each finding its diagnosis, and writes the reproducer if one was asked for.
void examine(Session& session, Splice& splice, Group& group, Report& report);

}  // namespace lockstep
