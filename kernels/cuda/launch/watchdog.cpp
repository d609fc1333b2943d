#include "kernels/cuda/launch/watchdog.h"

#include <condition_variable>
#include <mutex>

#include "kernels/support/console.h"
#include "kernels/support/error.h"

namespace lockstep::gpu {

Watchdog::Watchdog(double timeout_seconds, std::string what)
    : thread_([this, timeout_seconds, what = std::move(what)](const std::stop_token& stop) {
        // A wait that polls gets to give up first, since it can unwind.
        constexpr double kGraceSeconds = 2;
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any sleeper;
        Stopwatch watch;
        for (int64_t watched = 0; !stop.stop_requested();) {
          sleeper.wait_for(lock, stop, std::chrono::milliseconds(250), [] { return false; });
          const int64_t call = started_;
          if (std::exchange(watched, call) != call || call == 0) watch = {};
          if (watch.seconds() <= timeout_seconds + kGraceSeconds) continue;
          Console(true).say("error: {} did not finish within {} s (--timeout)", what, timeout_seconds);
          std::_Exit(static_cast<int>(Exit::failed));
        }
      }) {}

}  // namespace lockstep::gpu
