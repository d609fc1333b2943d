// Progress on stderr. Every rank holds a Console and one of them speaks, so that a job says each thing once.
#pragma once

#include <chrono>
#include <cstdio>

#include "kernels/support/text.h"

#include "kernels/support/format.h"

namespace lockstep {

class Console {
 public:
  /// The values are the terminal's own codes.
  enum class Colour : uint8_t { green = 32, yellow = 33 };

  explicit Console(bool speaks) : speaks_(speaks) {}

  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) const {
    if (speaks_) write_line(fmt::format(format, std::forward<Args>(args)...));
  }

  /// Those of the terminal that shows stderr, directly or through mpirun. 0 if it goes to a file, or nobody is to see
  /// it.
  int columns() const;
  /// Takes away what `show` has drawn, before something goes to stdout.
  static void clear();
  /// Draws a line that the next one replaces. It must be ASCII and fit `columns`. NO_COLOR leaves `status` plain.
  void show(std::string_view line, std::string_view status, Colour colour) const;

 private:
  static void write_line(std::string_view line);

  bool speaks_;
};

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace lockstep
