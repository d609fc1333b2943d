// What has happened to a run besides its steps. The ledger has its launches, alarms, incidents and rollbacks. Triages
// and rewinds are noted in a file beside it, on which no verdict depends.
#pragma once

#include "checkpoint/run/folder.h"

namespace lockstep {

struct RunEvent {
  /// The last step of the live branch that came before it.
  int64_t after_step = 0;
  /// The one that it is about.
  int64_t step = 0;
  /// A map whose `event` is launch, alarm, incident, rollback, rewind, undo or triage.
  Value facts;
};

/// Adds the time and the ledger's present length to `facts`, and appends them.
void note_event(const RunFolder& folder, Value facts);
/// Those that were noted so, oldest first. A line that cannot be read is passed over.
std::vector<Value> noted_events(const RunFolder& folder);
/// All, in the order in which they happened, as far as the ledger is whole.
std::vector<RunEvent> events_of(const RunFolder& folder);
/// The first step that a triage has found wrong, if the run still has it.
std::optional<int64_t> first_convicted_step(const RunFolder& folder, const Ledger& ledger);
/// In one line.
std::string describe(const RunEvent& event);

}  // namespace lockstep
