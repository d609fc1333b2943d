// The stretches that an unfinished triage has replayed, kept outside the run so that the same command can go on.
#pragma once

#include "triage/replay/replay.h"

namespace lockstep {

/// One rank uses it. Nothing here fails: without a bookmark, triage only takes longer.
class Bookmark {
 public:
  Bookmark(const RecordedRun& subject, const Console& console);

  /// The evidence for those of `stretches` that the ledger still has as they were replayed.
  std::vector<Evidence> read(const std::vector<Stretch>& stretches) const;
  /// Returns whether it was written.
  bool write(const std::vector<Evidence>& done) const;
  void remove() const;

 private:
  Digest chain_of(const Stretch& stretch) const;

  const RecordedRun& subject_;
  const Console& console_;
  Path path_;
};

}  // namespace lockstep
