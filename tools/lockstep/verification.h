// What `eval --verify` and `sample --verify` add to their results.
#pragma once

#include "tools/lockstep/job.h"
#include "trainer/workload/finding.h"

namespace lockstep {

struct Verification {
  bool is_verified = true;
  std::vector<Finding> findings{};

  /// Sets `verified` and `findings`, and says them on stderr.
  void tell(const Job& job, Value& json) const;
  Exit exit() const { return findings.empty() ? Exit::done : Exit::hardware; }
  /// For when no result can be vouched for.
  [[noreturn]] void give_up(const std::string& doubt) const;
};

/// A lone device can only repeat itself, which a steady fault would pass, so it takes its self-test first. It may go on
/// if it passes at the second try, and the first is then returned as a finding.
std::vector<Finding> test_lone_device(const Job& job, Backend& backend, const Config& config);

}  // namespace lockstep
