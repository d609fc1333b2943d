// The answer that a command gives, and the one rule by which evidence becomes one.
#pragma once

#include "trainer/workload/finding.h"

namespace lockstep {

enum class Verdict { clean, hardware, reproducible, inconclusive, incomparable, damaged, suspect, unrepeatable };
std::string_view name_of(Verdict verdict);
Exit exit_for(Verdict verdict);

/// `is_open` says that a doubt remains, or that some of what was asked about was not checked.
Verdict verdict_of(const std::vector<Finding>& faults, bool is_open, bool overflows = false);

}  // namespace lockstep
