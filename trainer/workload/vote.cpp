#include "trainer/workload/vote.h"

#include <map>
#include <set>
#include <utility>

namespace lockstep {

std::optional<Digest> majority(const std::vector<Ballot>& ballots, int64_t devices) {
  std::map<Digest, std::set<int>> holders;
  for (const Ballot& ballot : ballots) holders[ballot.value].insert(ballot.voter);
  std::optional<Digest> winner;
  size_t most = 1;
  for (const auto& [value, voters] : holders) {
    if (voters.size() == most) winner.reset();
    if (voters.size() > most) winner = value;
    most = std::max(most, voters.size());
  }
  return std::cmp_less(2 * most, devices) ? std::nullopt : winner;
}

}  // namespace lockstep
