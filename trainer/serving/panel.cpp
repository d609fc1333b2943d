#include "trainer/serving/panel.h"

#include <algorithm>

#include "trainer/guards/alarm.h"

namespace lockstep {

Panel::Panel(Workload& workload, Group& group, const std::vector<Standing>& standings)
    : GroupWitnesses(workload, group), group_(group) {
  for (const Seat& seat : group.seats()) {
    if (!(standings_[seat.rank] = standing_of(seat.device, standings)).quarantined) seats_.push_back(seat);
  }
}

std::vector<std::string> Panel::examine(int64_t step, const std::vector<Execution>& disputed) {
  const std::vector<std::string> all = GroupWitnesses::examine(step, disputed);
  std::vector<std::string> own(seats_.size());
  std::ranges::transform(seats_, own.begin(), [&](const Seat& seat) { return all[group_.index_of(seat.rank)]; });
  return own;
}

bool Panel::is_watched(int rank) const { return standings_.at(rank).faults > 0 || standings_.at(rank).is_suspected(); }

int Panel::most_trusted(const std::map<int, int64_t>& load, std::optional<int> besides) const {
  return std::ranges::min(seats_, {},
                          [&](const Seat& seat) {
                            const Standing& standing = standings_.at(seat.rank);
                            const bool is_same =
                                besides && same_device(seat.device, seat_of(group_.seats(), *besides).device);
                            const int64_t own = load.contains(seat.rank) ? load.at(seat.rank) : 0;
                            return std::tuple(is_same, standing.faults, standing.is_suspected(),
                                              standing.scanned_at == 0, own, seat.rank < besides);
                          })
      .rank;
}

bool Panel::convict(int rank) {
  if (++standings_.at(rank).faults < kFaultsToQuarantine) return false;
  return std::erase_if(seats_, [&](const Seat& seat) { return seat.rank == rank; }) > 0;
}

}  // namespace lockstep
