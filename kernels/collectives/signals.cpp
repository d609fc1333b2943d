#include "kernels/collectives/signals.h"

#include <atomic>
#include <csignal>

namespace lockstep::signals {
namespace {

std::atomic<int> noted = 0;

void handle(int signal) { note(signal == SIGUSR1 ? kCheckpoint : signal == SIGTERM ? kTerminate : kInterrupt); }

}  // namespace

void begin_noting() {
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT}) {
    struct sigaction action {};
    action.sa_handler = handle;
    action.sa_flags = SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0);
    sigaction(signal, &action, nullptr);
  }
}

void note(int set) { noted |= set; }

int take() { return noted.exchange(0); }

}  // namespace lockstep::signals
