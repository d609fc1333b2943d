#include "trainer/judge/witnesses.h"

#include <algorithm>
#include <set>

#include "trainer/guards/alarm.h"

namespace lockstep {

std::vector<Execution> GroupWitnesses::compute(int64_t step, const Assignment& tasks, bool locates_overflow) {
  constexpr int kMostTries = 3;
  for (int tries = 1;; ++tries) {
    StepRecord record = workload_.attempt(group_, step, tasks, {.locates_overflow = locates_overflow});
    const auto lacked_weights = [&](const Execution& e) {
      return !record.computed_from(e.rank, record.of_rank(e.rank).after_compute.weights);
    };
    if (std::erase_if(record.rechecks, lacked_weights) == 0 || tries == kMostTries) return record.rechecks;
  }
}

std::vector<std::string> GroupWitnesses::examine(int64_t step, const std::vector<Execution>& disputed) {
  std::string failure;
  group_.run_checked_at_length([&] {
    failure = workload_.self_test().value_or("");
    const auto own = std::ranges::find(disputed, group_.self().rank, &Execution::rank);
    const auto other =
        own != disputed.end() && failure.empty() ? workload_.second_opinion(step, own->microbatch) : std::nullopt;
    if (other && fingerprint(other->rechecks.front().result) != fingerprint(own->result))
      failure = fmt::format("microbatch {} itself, for which other kernels get other bits", own->microbatch);
  });
  return group_.gather(failure);
}

Digest redo_update(Workload& workload, const Seat& seat, int64_t first, int64_t last) {
  const auto alone = solo_group(seat);
  for (int64_t step = first; step < last; ++step) take_plain_step(workload, *alone, step);
  const std::optional<StepRecord> other = workload.second_opinion(last, std::nullopt);
  take_plain_step(workload, *alone, last);
  return !other || other->ranks.front().after_update == workload.replica() ? digest_of(workload.replica()) : seat.rank;
}

Assignment assign_elsewhere(std::span<const Execution> executions, const std::vector<Seat>& makers,
                            const std::vector<Seat>& seats, bool summed) {
  // The seats by load, each with its turn, so that the search seldom goes past the first.
  std::set<std::pair<int64_t, size_t>> idlest;
  for (size_t i = 0; i < seats.size(); ++i) idlest.insert({0, (i + seats.size() - 1) % seats.size()});
  const auto seat_at = [&](size_t turn) -> const Seat& { return seats[(turn + 1) % seats.size()]; };
  Assignment assignment;
  for (const Execution& execution : executions) {
    const Device& maker = seat_of(makers, execution.rank).device;
    auto choice = std::ranges::find_if(
        idlest, [&](const auto& entry) { return !same_device(seat_at(entry.second).device, maker); });
    if (choice == idlest.end()) choice = idlest.begin();
    const auto [load, turn] = *choice;
    idlest.erase(choice);
    idlest.insert({load + 1, turn});
    assignment.push_back({execution.microbatch, seat_at(turn).rank, summed});
  }
  return assignment;
}

}  // namespace lockstep
