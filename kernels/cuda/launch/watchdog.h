// Ends the process when a call into CUDA never returns. Most waits poll and can give up by themselves, but a launch
// blocks once the driver's queue is full, and so does freeing, and neither can be interrupted.
#pragma once

#include <atomic>
#include <string>
#include <thread>

namespace lockstep::gpu {

class Watchdog {
 public:
  /// `what` is named in the error.
  Watchdog(double timeout_seconds, std::string what);

  /// While one lives, the time runs.
  class Watch {
   public:
    explicit Watch(Watchdog& dog) : dog_(dog) { dog_.start(); }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() { dog_.started_ = 0; }

   private:
    Watchdog& dog_;
  };

  /// Lets the time run until the watchdog is destroyed.
  void start() { started_ = ++calls_; }

 private:
  int64_t calls_ = 0;
  /// The number of the call in progress, or 0.
  std::atomic<int64_t> started_ = 0;
  std::jthread thread_;
};

}  // namespace lockstep::gpu
