// Scalars in TensorBoard's event files.
#pragma once

#include <vector>

#include "kernels/support/file.h"

namespace lockstep {

class EventFile {
 public:
  /// Starts a new file in `folder`. TensorBoard then forgets what earlier ones hold from `first_step` on.
  EventFile(const Path& folder, int64_t first_step);

  void add(int64_t step, double unix_time, const std::vector<std::pair<std::string, double>>& scalars);

 private:
  void add_event(int64_t step, double unix_time, int field, const std::string& content);

  File file_;
  int64_t end_ = 0;
};

/// Takes the later steps out of the files, and tells a TensorBoard that has read them to forget them.
void cut_event_files_after(const Path& folder, int64_t step);

double unix_time_now();

}  // namespace lockstep
