// What a server writes down: its ledger, the history of devices, and guard.on_event. Every member makes the same calls.
#pragma once

#include "checkpoint/run/folder.h"
#include "checkpoint/run/lock.h"
#include "trainer/inference/inference.h"
#include "trainer/monitor/events.h"
#include "trainer/serving/divergence.h"
#include "trainer/serving/server.h"

namespace lockstep {

class AnswerLog {
 public:
  /// Starts the run, or goes on with one of the same weights.
  AnswerLog(const SavedModel& model, const ServerRequest& request, const Inference& workload, Group& group,
            const Backend& backend);

  /// At the start.
  int64_t last_step() const { return last_step_; }
  const std::vector<Standing>& standings() const { return standings_; }

  /// `attempt` has the answers, and every rank had the right weights.
  void append(const StepRecord& attempt);
  void note_fault(const Finding& fault, bool quarantines, const Divergent* departure);
  void note_departure(int64_t step, const Request& request, const Divergent& departure, bool is_verified);
  void close();

 private:
  void open(const LaunchRecord& launch, const Config& config);
  void write(const std::function<void(LedgerWriter&)>& work);

  const ServerRequest& request_;
  Group& group_;
  Replica replica_;
  EventHook hook_;
  int64_t last_step_ = 0;
  Digest chain_ = 0;
  std::vector<Standing> standings_;
  std::optional<RunLock> lock_;
  std::optional<LedgerWriter> ledger_;
  Stopwatch since_sync_;
};

}  // namespace lockstep
