// Runs the user's guard.on_event program, once for each event, in order and off the training thread.
#pragma once

#include <future>
#include <string>
#include <vector>

#include "kernels/support/value.h"

namespace lockstep {

class EventHook {
 public:
  /// `command` is a program and its arguments, or empty. No shell sees them.
  explicit EventHook(std::vector<std::string> command) : command_(std::move(command)) {}

  /// Refuses a program that cannot be run. `place` is where the config names it.
  void check(const std::string& place) const;
  /// The program gets `event` as one line of JSON on stdin. If it fails or hangs, the run only warns.
  void send(const Value& event);

 private:
  std::vector<std::string> command_;
  /// Each waits for the one before, and the destructor for the last.
  std::future<void> running_;
};

}  // namespace lockstep
