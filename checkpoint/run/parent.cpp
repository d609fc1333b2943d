#include "checkpoint/run/parent.h"

#include "checkpoint/run/events.h"

namespace lockstep {

std::optional<ParentRun> look_at_parent(const Path& checkpoint, int64_t step, Digest chain) {
  try {
    const std::optional<RunFolder> folder = RunFolder::around(checkpoint);
    if (!folder) return std::nullopt;
    const Ledger ledger(folder->ledger(), Ledger::Reading::indexed);
    if (ledger.damage()) return std::nullopt;
    if (ledger.was_abandoned(step, chain)) return ParentRun{folder->root()};
    if (!ledger.is_live(step, chain)) return std::nullopt;
    const std::optional<int64_t> wrong = first_convicted_step(*folder, ledger);
    return ParentRun{folder->root(), true, std::min(step, ledger.verified_step()),
                     wrong && *wrong <= step ? wrong : std::nullopt};
  } catch (const std::runtime_error&) {  // Of the file system too: the run may be someone else's.
    return std::nullopt;
  }
}

}  // namespace lockstep
