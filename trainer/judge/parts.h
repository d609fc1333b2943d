// The two halves of `judge_step`. Each adds to `findings`.
#pragma once

#include "trainer/judge/judge.h"
#include "trainer/judge/poll.h"

namespace lockstep {

void judge_microbatches(Witnesses& witnesses, const Dispute& dispute, Findings& findings);
void judge_update(Witnesses& witnesses, const Dispute& dispute, Findings& findings);

}  // namespace lockstep
