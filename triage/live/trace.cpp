#include "triage/live/trace.h"

#include <algorithm>

#include "trainer/guards/exact.h"
#include "trainer/step/optimizer.h"

namespace lockstep {
namespace {

/// Shifts from step to step, and differently in each pool, so that like faults in two pools do not spoil them alike.
/// Members beyond the microbatches repeat some, since a device that computes nothing proves nothing.
Assignment everyone_computes(int64_t microbatches, const Group& pool, int64_t shift) {
  Assignment assignment = deal(microbatches, pool.seats(), shift);
  for (int64_t extra = microbatches; extra < pool.size(); ++extra) {
    assignment.push_back(
        {static_cast<int>(extra % microbatches), pool.seats()[(extra + shift) % pool.size()].rank, false});
  }
  return assignment;
}

/// Marks `trace` as failed if an exact check of the attempt has.
bool fails(Trace& trace, const StepRecord& record, const Group& pool) {
  trace.failed_checks = proven_faults(record, pool.seats());
  if (trace.failed_checks.empty()) return false;
  const bool left_right = std::ranges::all_of(
      record.ranks, [](const RankRecord& r) { return r.sent == r.expected_checksum && r.after_compute == r.before; });
  trace.outcome.failure = left_right ? Failure::sum : Failure::own_checks;
  return true;
}

/// Being out of range is no agreement, so an overflow is located. One that does not recur is like no other.
Digest bits_or_overflow(Workload& workload, Group& pool, int64_t step, const Execution& e) {
  if (!e.result.out_of_range) return fingerprint(e.result);
  const Result located =
      workload.attempt(pool, step, {{e.microbatch, e.rank, false}}, {.locates_overflow = true}).rechecks[0].result;
  return located.out_of_range ? *bits_of(located) : e.rank + 1;
}

}  // namespace

std::optional<Trace> replay_live(Session& session, Group& pool, const Checkpoint& start, int64_t last, int64_t number) {
  const RecordedRun& subject = session.subject;
  Workload& workload = session.workload;
  workload.restore(start.state);
  Trace trace{{start.header.chain}, {}, {}, {}, pool.size() == 1, start.header.chain};
  Digest chain = start.header.chain, weights = 0, overflows = 0;
  for (int64_t step = start.header.step + 1; step <= last && trace.outcome.failure == Failure::none; ++step) {
    if (session.budget.is_spent(pool)) return std::nullopt;
    StepRecord record =
        workload.attempt(pool, step, everyone_computes(subject.config.train.microbatches, pool, number * step));
    if (fails(trace, record, pool)) break;
    if (subject.ledger) subject.check_comparable(subject.ledger->step(step), record.microbatches);
    std::vector<Answer>& answers = trace.steps.emplace_back();
    for (const auto* executions : {&record.microbatches, &record.rechecks}) {
      for (const Execution& e : *executions) {
        answers.push_back({e.rank, e.microbatch, bits_or_overflow(workload, pool, step, e), e.result.tokens});
        if (answers.back().value != answers[e.microbatch].value) trace.outcome.failure = Failure::own_checks;
        if (!e.result.out_of_range || executions != &record.microbatches) continue;
        overflows += answers.back().value;
        if (!trace.anomaly && !is_routine_overflow(record.loss_scale))
          trace.anomaly = {step, e.microbatch,
                           subject.ledger && start.header.step == 0 && !subject.ledger->origin().has_parent()};
      }
    }
    const Update update = workload.commit(pool, record);
    record = completed(std::move(record), update, workload.replica().state, chain);
    for (const RankRecord& rank : record.ranks) {
      answers.push_back({rank.rank, std::nullopt, digest_of(rank.after_update)});
      if (rank.after_update != record.ranks.front().after_update) trace.outcome.failure = Failure::own_checks;
    }
    chain = record.chain;
    weights += workload.replica().weights;
    trace.as_recorded = chain + weights;
    trace.outcome.trace = trace.as_recorded + overflows;
  }
  return trace;
}

Digest trace_in(const Ledger& ledger, StepRange steps) {
  Digest trace = ledger.chain_at(steps.last);
  for (int64_t step = steps.first; step <= steps.last; ++step)
    trace += ledger.step(step).ranks.front().after_update.weights;
  return trace;
}

void for_each_comparable(const Trace& trace, const Trace& truth, int64_t first_step,
                         const std::function<void(int64_t, const Answer&, Digest)>& visit) {
  bool has_parted = false;
  for (size_t i = 0; i < trace.steps.size() && !has_parted; ++i) {
    bool has_wrong_sum = false;
    for (const Answer& answer : trace.steps[i]) {
      if (!answer.microbatch && has_wrong_sum) break;
      const Digest right = (answer.microbatch ? truth.steps[i][*answer.microbatch] : truth.steps[i].back()).value;
      visit(first_step + static_cast<int64_t>(i), answer, right);
      has_parted |= answer.value != right;
      has_wrong_sum |= answer.value != right && answer.microbatch;
    }
  }
}

}  // namespace lockstep
