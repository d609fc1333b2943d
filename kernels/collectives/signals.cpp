#include "kernels/collectives/signals.h"

#include <atomic>
#include <csignal>

namespace lockstep::signals {
namespace {

std::atomic<int> noted = 0;

void handle(int signal) {
  if (signal == SIGPIPE) return;
  note(signal == SIGUSR1 ? kCheckpoint : signal == SIGTERM ? kTerminate : signal == SIGINT ? kInterrupt : kOther);
}

}  // namespace

void begin_noting() {
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR2, SIGXCPU, SIGPIPE}) {
    struct sigaction action {};
    // nohup has asked for the run to go on.
    if (signal == SIGHUP && sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = handle;
    action.sa_flags = SA_RESTART | (signal == SIGINT || signal == SIGQUIT ? SA_RESETHAND : 0);
    sigaction(signal, &action, nullptr);
  }
}

void note(int set) { noted |= set; }

int take() { return noted.exchange(0); }

}  // namespace lockstep::signals
