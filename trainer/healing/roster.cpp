#include "trainer/healing/roster.h"

#include <algorithm>

namespace lockstep {

bool is_sampled(int64_t step, double share) {
  const auto until = [&](int64_t last) { return static_cast<int64_t>(static_cast<double>(last) * share); };
  return until(step) > until(step - 1);
}

Roster::Roster(int64_t microbatches, const std::vector<Seat>& seats, int64_t spares) : microbatches_(microbatches) {
  // Members beyond the microbatches have nothing to do, and are spares whether or not they were asked for.
  const int64_t workers = std::clamp<int64_t>(std::ssize(seats) - spares, 1, microbatches);
  for (const Seat& seat : seats) (std::ssize(workers_) < workers ? workers_ : spares_).push_back(seat.rank);
}

int64_t Roster::rounds() const { return divide_up(microbatches_, std::max<int64_t>(workers(), 1)); }

Assignment Roster::assign(int64_t step, double shadow) const {
  Assignment assignment;
  for (int m = 0; m < microbatches_; ++m) assignment.push_back({m, workers_[m % workers()]});

  // A function of the step alone, so that a run of many short launches is shadowed too.
  const double rounds_a_step = shadow >= 1
                                   ? static_cast<double>(rounds())
                                   : shadow * static_cast<double>(microbatches_) / static_cast<double>(workers());
  const auto rounds_until = [&](int64_t last) {
    return static_cast<int64_t>(static_cast<double>(last) * rounds_a_step);
  };
  const int64_t first = rounds_until(step - 1);
  std::vector<int> members = workers_;
  members.insert(members.end(), spares_.begin(), spares_.end());
  const int64_t size = std::ssize(members);
  for (int64_t round = first; round < rounds_until(step); ++round) {
    // With a spare for every worker, shadows cost no time at all.
    const int64_t shift = size >= 2 * workers() ? 0 : 1 + round / rounds() % std::max<int64_t>(size - 1, 1);
    for (int64_t worker = 0; worker < workers(); ++worker) {
      const int64_t own = divide_up(microbatches_ - worker, workers());
      if (round - first >= own) continue;
      const int checker =
          shift == 0 ? spares_[(worker + round) % std::ssize(spares_)] : members[(worker + shift) % size];
      assignment.push_back({static_cast<int>(worker + round % own * workers()), checker, false});
    }
  }
  return assignment;
}

std::optional<int> Roster::remove(int rank) {
  std::erase(spares_, rank);
  const auto worker = std::ranges::find(workers_, rank);
  if (worker == workers_.end()) return std::nullopt;
  if (spares_.empty()) {
    workers_.erase(worker);
    return std::nullopt;
  }
  *worker = spares_.front();
  spares_.erase(spares_.begin());
  return *worker;
}

}  // namespace lockstep
