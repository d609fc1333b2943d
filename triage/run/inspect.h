// What a run or a checkpoint holds, and whether every hash in it does. Nothing is replayed.
#pragma once

#include "kernels/support/file.h"
#include "triage/report/report.h"

namespace lockstep {

struct Inspection {
  /// Each names a file. The verdict is `damaged` if there are any.
  std::vector<std::string> problems;
  /// The whole ones on the live branch.
  std::vector<int64_t> checkpoints;
  /// Further fields, in the order in which they are shown.
  Value facts = Value::map();

  Verdict verdict() const { return problems.empty() ? Verdict::clean : Verdict::damaged; }
};

Inspection inspect(const Path& target);

Value to_value(const Inspection& inspection);
std::string describe(const Inspection& inspection);

}  // namespace lockstep
