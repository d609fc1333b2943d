// What the report page shows of a run's course, in a size that does not grow with steps times devices.
#pragma once

#include <array>
#include <map>

#include "triage/page/html.h"
#include "triage/run/recorded_run.h"

namespace lockstep {

enum class Work : uint8_t { unchecked, self_checked, verified, repaired, wrong };

/// Counts each device's work of each kind, in columns of neighbouring steps.
class WorkMap {
 public:
  static constexpr int64_t kMostColumns = 200;
  using Counts = std::array<int64_t, 5>;
  struct Line {
    std::string device;
    std::vector<Counts> columns;
  };

  explicit WorkMap(StepRange steps = {1, 0});

  /// The number of a device's line, which is added if it is new.
  size_t line_of(const std::string& device);
  void add(size_t line, int64_t step, Work work);

  StepRange steps() const { return steps_; }
  StepRange steps_of(int64_t column) const;
  const std::vector<Line>& lines() const { return lines_; }

 private:
  StepRange steps_;
  int64_t steps_a_column_;
  std::vector<Line> lines_;
  std::map<std::string, size_t> numbers_;
};

struct Timeline {
  std::vector<html::Point> loss;
  std::vector<html::Point> grad_norm;
  std::vector<double> checkpoints;
  /// Faults that the run itself caught, and alarms that a recomputation dismissed.
  std::vector<double> incidents;
  std::vector<double> anomalies;
  WorkMap work;
  /// In inference, the notes of the first answers that departed from the usual activations.
  std::vector<Value> departures;
};

Timeline timeline_of(const RecordedRun& subject, const Report& report);

}  // namespace lockstep
