// Triage of an inference run: its model, and from a wrong answer to the request, the op and the bit.
#pragma once

#include "trainer/inference/inference.h"
#include "trainer/inference/saved_model.h"
#include "triage/run/session.h"

namespace lockstep {

class RecordedAnswers {
 public:
  /// Every member calls it. Fails as `inconclusive` unless the model has the weights that answered.
  RecordedAnswers(const RecordedRun& subject, Group& group, Backend& backend);

  Workload& workload() { return *workload_; }
  /// Every member calls it, with the report of a triage from the record.
  void explain(Report& report, Group& group);

 private:
  const std::vector<Answered>& answers_of(int64_t step);
  Diagnosis diagnose(Finding& finding, Group& group);

  const RecordedRun& subject_;
  Backend& backend_;
  std::optional<SavedModel> model_;
  std::optional<Inference> workload_;
  int64_t context_ = 0;
  StepRecord record_;
};

}  // namespace lockstep
