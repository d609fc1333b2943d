#include "triage/report/stragglers.h"

#include <algorithm>
#include <map>

namespace lockstep {
namespace {

constexpr int64_t kMostSteps = 1000;
/// It must be slow in nearly every one of these stretches, each of some steps.
constexpr int64_t kStretches = 10;
constexpr int64_t kLeastSlowStretches = 9;
constexpr int64_t kLeastSteps = 3 * kStretches;
/// Ranks that have no hardware of their own share cores, and differ by how they happen to be placed.
constexpr double kLeastSlowdown = 0.05;
constexpr double kLeastSharedSlowdown = 1.5;

double median(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

struct Times {
  /// For each step: its time for a microbatch over the usual, and how much longer the others waited than it.
  std::vector<double> ratios, waits;
};

void add_step(const StepRecord& record, std::map<int, Times>& times) {
  std::map<int, double> counts;
  for (const auto* executions : {&record.microbatches, &record.rechecks}) {
    for (const Execution& execution : *executions) ++counts[execution.rank];
  }
  std::vector<double> each, waits;
  for (const auto& [rank, count] : counts) {
    each.push_back(record.of_rank(rank).compute_seconds / count);
    waits.push_back(record.of_rank(rank).reduce_seconds);
  }
  const double usual = each.size() < 2 ? 0 : median(each);
  if (usual <= 0) return;
  const double usual_wait = waits.size() == 2 ? std::ranges::max(waits) : median(waits);
  for (size_t i = 0; const auto& [rank, count] : counts) {
    times[rank].ratios.push_back(each[i] / usual);
    times[rank].waits.push_back(usual_wait - waits[i++]);
  }
}

}  // namespace

std::vector<Finding> find_stragglers(const Ledger& ledger) {
  const int64_t last = ledger.last_step();
  std::map<int, Times> times;
  for (int64_t step = last;
       step > std::max(ledger.origin().step, last - kMostSteps) && &ledger.launch_of(step) == &ledger.launch_of(last);
       --step)
    add_step(ledger.step(step), times);
  std::vector<Finding> findings;
  for (const auto& [rank, own] : times) {
    const Seat& seat = ledger.launch_of(last).seat(rank);
    const int64_t steps = std::ssize(own.ratios);
    const double limit = 1 + (seat.device.hardware.empty() ? kLeastSharedSlowdown : kLeastSlowdown);
    int64_t slow = 0;
    for (int64_t i = 0; i < kStretches && steps >= kLeastSteps; ++i)
      slow += median({own.ratios.begin() + steps * i / kStretches, own.ratios.begin() + steps * (i + 1) / kStretches}) >
                      limit
                  ? 1
                  : 0;
    if (slow < kLeastSlowStretches) continue;
    findings.push_back(
        {.seat = seat,
         .step = last,
         .guard = Guard::timing,
         .evidence = fmt::format(
             "over {} it took {:.0f}% longer for a microbatch than the others, who waited {:.3g} ms a step for it",
             counted(steps, "step"), 100 * (median(own.ratios) - 1), 1e3 * std::max(0.0, median(own.waits)))});
  }
  return findings;
}

}  // namespace lockstep
