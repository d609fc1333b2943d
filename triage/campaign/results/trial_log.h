// A campaign's trials on disk, one line of JSON each, so that it can go on after any interruption.
#pragma once

#include <map>

#include "checkpoint/run/folder.h"
#include "checkpoint/run/lock.h"
#include "kernels/support/value.h"

namespace lockstep::campaign {

constexpr int kLogbookFormatVersion = 1;

class TrialLog {
 public:
  /// Makes the folder and takes its lock. A torn last line is dropped.
  explicit TrialLog(const Path& folder);

  /// Stores what the trials depend on under `name`, and refuses if it was different when they were made.
  void agree_on(const std::string& name, const Value& facts);
  /// Null if that has not been run.
  const Value& operator[](const std::string& trial) const;
  /// Each is one line with a `trial` of its own.
  void append(const std::vector<std::string>& lines);

 private:
  RunLock lock_;
  File file_;
  std::map<std::string, Value> records_;
};

}  // namespace lockstep::campaign
