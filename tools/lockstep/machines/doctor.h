// What `lockstep doctor` finds.
#pragma once

#include "kernels/collectives/group.h"
#include "kernels/support/file.h"

namespace lockstep {

struct Check {
  /// `skipped` could not be tried in this launch. A job runs in spite of a `warning`, and not with a `problem`.
  enum class Status : uint8_t { ok, skipped, warning, problem };

  std::string name;
  Status status = Status::ok;
  std::string found{};
  std::string fix{};
  auto fields() { return std::tie(name, status, found, fix); }
};

/// Of the file system on which `out` lies or would be made. Every member calls it, and the first has the whole result.
std::vector<Check> check_storage(Group& group, const Path& out);

class Job;

/// Whether a PyTorch job repeats itself: a few steps of its `run`, or else of a trial that its `command` records.
Check check_job(Job& job, const std::optional<std::string>& run, const std::optional<std::string>& command,
                bool has_consent);

}  // namespace lockstep
