// Settles a disputed step of a PyTorch job. Its kernels may race, so nothing counts that its witnesses do not repeat.
#pragma once

#include <set>

#include "triage/job/job_workload.h"
#include "triage/replay/replay.h"

namespace lockstep {

/// Ends a triage, since nothing that it could find would mean anything.
struct Unrepeatable {
  int64_t step = 0;
  /// The first that differs between two tries.
  std::string op;
  std::string reason;
};

class Hearing {
 public:
  struct Settled {
    /// What two devices get for each rank, every time.
    std::optional<Account> truth{};
    /// The other of the two.
    Assignment second{};
    /// Against devices of the replay.
    std::vector<Finding> findings{};
    std::string doubt{};
    int64_t repeats = 0;
  };

  Hearing(Session& session, JobWorkload& job, Group& group);

  /// It ends at the first step that is not as it was recorded.
  Evidence replay(const Stretch& stretch, const std::function<void(int64_t)>& on_step);
  /// Has the step done so often, or four times if the budget is spent, on two devices for each rank. A device that
  /// alone spoils that is left out from then on.
  Settled settle(int64_t step, int64_t repeats, const Budget& budget);
  /// How often a step must come out the same for the job to count as repeating itself.
  int64_t full_repeats() const;
  void restore(int64_t snapshot);

 private:
  /// The device of each rank's first or second witness.
  Assignment places(int64_t step, int witness, const std::set<int>& without) const;
  /// Returns two accounts that differ, or fills `settled`.
  std::optional<std::pair<Account, Account>> repeat(int64_t step, int64_t repeats, const Budget& budget,
                                                    const std::set<int>& without, Settled& settled);
  /// Throws if the job does not repeat itself on the same devices, and else says why they cannot be judged.
  std::string explain_unsteadiness(int64_t step, const Account& one, const Account& other);
  void accuse_witnesses(Settled& settled, const Account& other);
  /// Returns whether the step stands.
  bool hear(const StepRecord& then, const Account& first, Evidence& evidence);
  Finding accuse_record(const StepRecord& then, const Settled& settled, const Departure& departure) const;

  Session& session_;
  const Ledger& ledger_;
  JobWorkload& job_;
  Group& group_;
  std::set<int> benched_;
};

/// The first op of `rank` whose output differs between two traced accounts. Empty if they ran other ops before that.
std::string first_differing_op(const Account& one, const Account& other, int rank);

}  // namespace lockstep
