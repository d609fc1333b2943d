#include "trainer/interrupts.h"

#include <atomic>
#include <csignal>

namespace lockstep {
namespace {

enum Asked : uint8_t { checkpoint = 1, terminate = 2, interrupt = 4, time_limit = 8 };
/// Stopping takes the step in hand, and about as long again for the checkpoint.
constexpr double kStepsOfMargin = 2;

std::atomic<int> asked = 0;

void note(int signal) { asked |= signal == SIGUSR1 ? checkpoint : signal == SIGTERM ? terminate : interrupt; }

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT}) {
    struct sigaction action {};
    action.sa_handler = note;
    action.sa_flags = SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0);
    sigaction(signal, &action, nullptr);
  }
}

Interrupt gather_interrupts(Group& group, std::optional<double> seconds_left, double step_seconds) {
  const bool is_late = seconds_left && *seconds_left < kStepsOfMargin * step_seconds;
  const std::vector<int> all = group.gather(asked.exchange(0) | (is_late ? time_limit : 0));
  Interrupt out;
  for (int member = group.size() - 1; member >= 0; --member) {
    const std::string& name = group.seats()[member].device.name;
    out.wants_checkpoint |= (all[member] & checkpoint) != 0;
    if ((all[member] & time_limit) != 0) out.reason_to_stop = "the time limit is near";
    if ((all[member] & (terminate | interrupt)) != 0)
      out.reason_to_stop = fmt::format("{} got {}", name, (all[member] & terminate) != 0 ? "SIGTERM" : "SIGINT");
  }
  return out;
}

}  // namespace lockstep
