// Another program, which answers each line of JSON on its descriptor 3 with one.
#pragma once

#include <map>

#include "kernels/support/file.h"
#include "kernels/support/value.h"

namespace lockstep {

class Subprocess {
 public:
  using Environment = std::map<std::string, std::string>;

  /// This process's own, without what would tell a program that it is a rank of this launch.
  static Environment own_environment();

  /// Its output goes to `log`. Throws a std::system_error if it cannot be started.
  Subprocess(std::vector<std::string> words, const Environment& environment, const Path& folder, Path log);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  /// Closes its descriptor, and waits for it to end.
  ~Subprocess();

  /// Nothing if it has ended, or has been killed for taking too long.
  std::optional<Value> ask(const Value& request, std::optional<double> timeout_seconds = {});
  bool has_timed_out() const { return has_timed_out_; }
  std::string end_of_output() const;

 private:
  Path log_;
  int socket_ = -1;
  int process_ = -1;
  bool has_timed_out_ = false;
};

}  // namespace lockstep
