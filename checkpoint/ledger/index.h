// What the frames of a ledger come to, up to some point: where its steps lie, and how far they are checked. A copy is
// kept in a file beside a long ledger, so that a reader can begin at that point.
#pragma once

#include "checkpoint/ledger/frames.h"
#include "checkpoint/ledger/records.h"
#include "kernels/support/text.h"

namespace lockstep {

/// Steps of one launch that follow each other in the file, with no branch between them.
struct StepBlock {
  StepRange steps;
  /// Of the first.
  FramePosition position;
  uint64_t launch = 0;
  auto fields() { return std::tie(steps, position, launch); }
};

struct NotePlace {
  int64_t step = 0;
  Note::Kind kind = Note::Kind::unknown;
  FramePosition position;
  auto fields() { return std::tie(step, kind, position); }
};

struct LedgerIndex {
  /// The copy beside `ledger`, if that is whole and the ledger still begins as it did.
  static std::optional<LedgerIndex> read(const File& ledger);
  static Path path_beside(const Path& ledger) { return ledger.string() + ".index"; }
  void write(const Path& ledger) const;

  /// Of the first frame that it does not cover.
  FramePosition end;
  FramePosition origin;
  std::vector<FramePosition> launches;
  std::vector<StepBlock> live, abandoned;
  /// An attempt after the last step that was not kept.
  std::optional<StepBlock> discarded;
  /// The next step begins a new block.
  bool is_block_closed = true;
  /// Of the last step.
  Digest chain = 0;
  std::vector<NotePlace> notes;
  /// The live steps that are at least audited, that are verified, that were skipped, and that were skipped other than
  /// to lower the loss scale.
  std::vector<StepRange> audited, verified, skipped, stuck;
  int64_t branches = 0;
  int64_t audit_owed_until = 0;

  auto fields() {
    return std::tie(end, origin, launches, live, abandoned, discarded, is_block_closed, chain, notes, audited, verified,
                    skipped, stuck, branches, audit_owed_until);
  }
};

}  // namespace lockstep
