#include "trainer/guards/alarm.h"

#include <algorithm>

#include "kernels/support/error.h"
#include "kernels/support/text.h"

namespace lockstep {

Site Alarm::site() const {
  switch (guard) {
    case Guard::memory: return Site::memory;
    case Guard::sender:
    case Guard::link:
    case Guard::receiver: return Site::transport;
    case Guard::update: return Site::update;
    default: return Site::compute;
  }
}

const Seat& seat_of(const std::vector<Seat>& seats, int rank) {
  const auto seat = std::ranges::lower_bound(seats, rank, {}, &Seat::rank);
  require(seat != seats.end() && seat->rank == rank, "a rank has a seat in its launch");
  return *seat;
}

Finding to_finding(const Alarm& alarm, int64_t step, const std::vector<Seat>& seats) {
  Finding finding{.step = step,
                  .microbatch = alarm.microbatch,
                  .site = alarm.site(),
                  .guard = alarm.guard,
                  .op = alarm.op,
                  .evidence = alarm.evidence};
  if (alarm.rank) finding.seat = seat_of(seats, *alarm.rank);
  for (const int rank : alarm.ends) finding.ends.push_back(seat_of(seats, rank).device.name);
  if (!finding.ends.empty())
    finding.evidence =
        fmt::format("{} {}: {}", alarm.ends.size() > 1 ? "between" : "at", join(finding.ends, " and "), alarm.evidence);
  for (const int rank : alarm.witnesses) finding.add_witness(seat_of(seats, rank).device.name);
  return finding;
}

}  // namespace lockstep
