// Progress lines on stderr. Every rank holds a Console and one of them speaks, so that a job says each thing once.
#pragma once

#include <fmt/core.h>

#include <chrono>
#include <cstdio>

#include "kernels/support/text.h"

namespace lockstep {

class Console {
 public:
  explicit Console(bool speaks) : speaks_(speaks) {}

  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) const {
    if (speaks_) std::fputs((printable(fmt::format(format, std::forward<Args>(args)...)) + "\n").c_str(), stderr);
  }

 private:
  bool speaks_;
};

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace lockstep
