// The one exception type, which carries the exit code that the command ends with.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "kernels/support/format.h"

namespace lockstep {

enum class Exit {
  done = 0,
  failed = 1,
  bad_input = 2,
  hardware = 10,
  reproducible = 11,
  inconclusive = 12,
  damaged = 13,
  /// Stopped early with a checkpoint. Launching again goes on.
  interrupted = 75,
};

class Error : public std::runtime_error {
 public:
  Error(Exit exit, const std::string& message) : std::runtime_error(message), exit_(exit) {}
  Exit exit() const { return exit_; }

 private:
  Exit exit_;
};

template <class... Args>
[[noreturn]] void fail(Exit exit, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(exit, fmt::format(format, std::forward<Args>(args)...));
}

/// Refuses a command line, config or input file.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  fail(Exit::bad_input, format, std::forward<Args>(args)...);
}

/// Checks an invariant, in release builds too.
inline void require(bool holds, const char* invariant) {
  if (!holds) fail(Exit::failed, "internal error: expected that {}", invariant);
}

/// A cast between integer types that never loses the value.
template <class To, class From>
To narrow(From value) {
  require(std::in_range<To>(value), "a size fits its type");
  return static_cast<To>(value);
}

}  // namespace lockstep
