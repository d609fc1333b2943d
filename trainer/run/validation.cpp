#include "trainer/run/validation.h"

#include "trainer/judge/witnesses.h"
#include "trainer/run/cross_check.h"

namespace lockstep {

Validation score_split(const Config& config, Stepper& stepper, const Split& split, Group& group,
                       const std::vector<int>& holders, int64_t step, double shadow,
                       const std::function<bool()>& must_stop) {
  SplitScorer scorer(config, stepper.backend(), stepper.weights(), split, group,
                     stepper.ops().sharding.gathers() ? &stepper.partition() : nullptr);
  const auto examine = [&] { return GroupWitnesses(stepper, group).examine(step, {}); };
  const CrossChecked checked = cross_check(scoring_of(scorer, split, must_stop, examine), group, holders, step, shadow);
  return {checked.scores ? std::optional(scorer.mean(*checked.scores)) : std::nullopt, checked.is_verified,
          checked.findings};
}

}  // namespace lockstep
