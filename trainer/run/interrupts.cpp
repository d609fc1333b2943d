#include "trainer/run/interrupts.h"

#include "kernels/collectives/signals.h"

namespace lockstep {
namespace {

constexpr int kTimeLimit = signals::kAll + 1;
/// Stopping takes the step in hand, and about as long again for the checkpoint.
constexpr double kStepsOfMargin = 2;

}  // namespace

Interrupt gather_interrupts(Group& group, std::optional<double> seconds_left, double step_seconds) {
  const bool is_late = seconds_left && *seconds_left < kStepsOfMargin * step_seconds;
  const int own = signals::take() | (is_late ? kTimeLimit : 0);
  if (!group.any(own != 0)) return {};
  const std::vector<int> all = group.gather(own);
  Interrupt out;
  for (int member = group.size() - 1; member >= 0; --member) {
    const auto has = [&](int bits) { return (all[member] & bits) != 0; };
    out.wants_checkpoint |= has(signals::kCheckpoint);
    if (has(kTimeLimit)) out.reason_to_stop = "the time limit is near";
    if (has(signals::kTerminate | signals::kInterrupt | signals::kOther)) {
      out.reason_to_stop =
          fmt::format("{} got {}", has(signals::kPassedOn) ? "an idle rank" : group.seats()[member].device.name,
                      has(signals::kTerminate)   ? "SIGTERM"
                      : has(signals::kInterrupt) ? "SIGINT"
                                                 : "SIGHUP, SIGQUIT, SIGUSR2 or SIGXCPU");
    }
  }
  return out;
}

}  // namespace lockstep
