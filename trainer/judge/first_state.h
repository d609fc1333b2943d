// Whether a run began where its recipe says.
#pragma once

#include "kernels/collectives/group.h"
#include "kernels/numbers/digest.h"
#include "kernels/support/console.h"
#include "kernels/support/text.h"
#include "trainer/config/config.h"

namespace lockstep {

/// Has the members make the random state 0 again, and returns what is wrong if most do not get `digest`. Hosts make it,
/// so no device is convicted.
std::optional<std::string> doubt_first_state(const Config& config, Group& group, Digest digest, const Console& console);

/// The steps up to `last` that nothing has verified. Step 0 stands for a state that came from a file; a random one is
/// verified with step 1, and listed with it.
std::vector<StepRange> taken_on_trust(const Config& config, bool has_parent, int64_t verified, int64_t last);

}  // namespace lockstep
