// One pool's replay in a live search, and what it shows against each member once the truth is known.
#pragma once

#include "triage/evidence/search.h"
#include "triage/run/session.h"

namespace lockstep {

/// What one rank got for a microbatch, or with none for the update.
struct Answer {
  int32_t rank = 0;
  std::optional<int32_t> microbatch;
  Digest value = 0;
  Digest tokens = 0;
  auto fields() { return std::tie(rank, microbatch, value, tokens); }
};

/// It ends at the first exact check that fails.
struct Trace {
  Outcome outcome;
  /// For each step: the summed microbatches in order, then any that were only compared, then each rank's update.
  std::vector<std::vector<Answer>> steps;
  std::vector<Finding> failed_checks;
  std::optional<Anomaly> anomaly;
  bool is_alone = false;
  /// What `trace_in` should give. The outcome also tells where each overflow began.
  Digest as_recorded = 0;
  auto fields() {
    return std::tie(outcome.trace, outcome.failure, steps, failed_checks, anomaly, is_alone, as_recorded);
  }
};

/// Every member of `pool` calls it. `number` varies who computes what. Nothing, if the budget runs out.
std::optional<Trace> replay_live(Session& session, Group& pool, const Checkpoint& start, int64_t last, int64_t number);

/// The hash chain, and the working weights, which that leaves out.
Digest trace_in(const Ledger& ledger, StepRange steps);

/// Calls `visit` for each of a trace's answers that began from the right state, with the right value.
void for_each_comparable(const Trace& trace, const Trace& truth, int64_t first_step,
                         const std::function<void(int64_t step, const Answer&, Digest right)>& visit);

}  // namespace lockstep
