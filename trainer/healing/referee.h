// Whom the loop asks what to do about an alarm. triage/ implements it.
#pragma once

#include "trainer/guards/exact.h"
#include "trainer/store/run_writer.h"
#include "trainer/workload/workload.h"

namespace lockstep {

enum class Decision {
  go_on,
  /// Drop the attempt, mend the replicas that need it, and attempt the step again.
  attempt_again,
  /// No replica is known to be right, so take the state from a checkpoint.
  restore,
  stop,
};

/// A step with something to settle, before its update or after.
struct Dispute {
  GuardAction action = GuardAction::heal;
  /// The state that the step should have begun with.
  Digest began = 0;
  /// The referee may recompute, and adds what it does to the rechecks.
  StepRecord& record;
  std::vector<Alarm> alarms;
  /// What the ledger holds for this step, if it is being redone.
  const RecordedStep* recorded = nullptr;
};

struct Ruling {
  Decision decision = Decision::go_on;
  std::vector<Finding> findings;
  /// Why an alarm could be neither proved nor dismissed.
  std::string doubt;
  /// A microbatch is out of range wherever it is computed.
  bool reproducible = false;
  /// The ledger's step is not the one that sound devices get.
  bool record_is_wrong = false;
};

/// Every member calls these with the same arguments, and all get the same answer.
class Referee {
 public:
  virtual ~Referee() = default;
  /// For redoing a recorded step so that, as far as there are devices, each microbatch is computed by another one.
  virtual Assignment reassign(const RecordedStep& recorded, const std::vector<Seat>& seats) const = 0;
  /// Called for every attempt and every update, with alarms or without.
  virtual Ruling rule(Workload& workload, Group& group, const Dispute& dispute) = 0;
};

}  // namespace lockstep
