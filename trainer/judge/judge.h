// Judges a step, for the guards, audits, triage and scans alike. docs/triage.md has the rules of evidence.
#pragma once

#include "trainer/guards/exact.h"
#include "trainer/judge/witnesses.h"

namespace lockstep {

/// A step that the witnesses have just done, and all else that is known of it.
struct Dispute {
  const StepRecord& attempt;
  /// The state that it should have begun with.
  Digest began = 0;
  /// What the ledger holds for this step, if it is being redone.
  const RecordedStep* recorded = nullptr;
  /// From the approximate guards. Each has a microbatch computed again.
  std::vector<Alarm> suspicions{};

  /// With this, the update is judged, and the attempt is taken to have been.
  const Update* update = nullptr;
  /// The same witnesses' earlier try, which asked for this one. In this one every member checks every shard.
  const StepRecord* earlier = nullptr;
  /// For each witness, what `redo_update` gives. Without it, the judge asks for a redo.
  std::function<std::vector<Digest>()> redo{};
};

/// Every member of a group makes the same call and gets the same answer. Fails as `bad_input`, on all of them, if two
/// devices had other tokens for one microbatch.
Findings judge_step(Witnesses& witnesses, const Dispute& dispute);

/// Whether `judge_step` would ask nothing and find nothing, about an attempt at a new step that raised no suspicion, or
/// about the update that followed such a one. One member can tell that for all.
bool is_beyond_dispute(const StepRecord& attempt, Digest began);
bool is_beyond_dispute(const StepRecord& committed);

/// For a run that redoes its own steps: drops what is old news, and adds the reason if a recorded step is wrong
/// although all that was computed in it was right for its inputs.
Findings explained(Findings findings, const RecordedStep* audited);

/// The check of the tokens alone, between two accounts of a step.
void require_same_tokens(const Witnesses& witnesses, const StepRecord& attempt, const RecordedStep& recorded);

}  // namespace lockstep
