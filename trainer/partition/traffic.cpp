#include "trainer/partition/traffic.h"

#include <algorithm>
#include <numeric>

#include "trainer/partition/partition.h"

namespace lockstep {
namespace {

/// Adds up as the tallies do.
Digest mark_of(const Tally& tally) { return tally.digest + tally.checksum_low; }

void add_rows(Backend& from, const Tensor& rows, const std::vector<int>& members,
              const std::function<bool(int)>& counts, std::vector<Tally>& totals) {
  const auto tallies = from.read_values<Tally>(rows);
  for (size_t row = 0; row < members.size(); ++row) {
    if (!counts(members[row])) continue;
    Tally& total = totals[members[row]];
    Int128 checksum = 0;
    __builtin_add_overflow(total.checksum(), tallies[row].checksum(), &checksum);
    total.set_checksum(checksum);
    total.digest += tallies[row].digest;
  }
}

}  // namespace

Int128 Traffic::checksum_of(const std::vector<Tally>& tallies) { return add_up(tallies).checksum(); }

void Traffic::count(Backend& from, const Moves& moves, const Senders& senders, Digest weights) {
  const auto digests = from.read_values<Digest>(moves.gathered_digests);
  std::vector<Digest> by_owner(sent_.size());
  for (size_t row = 0; const auto& [owner, first] : moves.gathered) {
    // A piece that comes again adds nothing if it is the same, and does not undo an error if it is not.
    by_owner[owner] += row == first ? digests[row] : mix(digests[row]) - mix(digests[first]);
    ++row;
  }
  if (std::reduce(by_owner.begin(), by_owner.end()) != weights) odd_rounds_.push_back(by_owner);
  if (std::ranges::count(senders, true) == 0) return;
  add_rows(
      from, moves.sent_tallies, moves.sent_to, [&](int) { return senders[own_]; }, sent_);
  add_rows(
      from, moves.arrived_tallies, moves.arrived_from, [&](int sender) { return senders[sender]; }, arrived_);
}

std::vector<DamagedLink> Traffic::find_damage(Group& sharers, Digest own_weights) const {
  const auto [lost, odd] =
      sharers.total(std::array{mark_of(add_up(sent_)) - mark_of(add_up(arrived_)), odd_rounds_.size()});
  std::vector<DamagedLink> damaged;
  if (lost == 0 && odd == 0) return damaged;
  std::vector<Digest> marks(sent_.size());
  std::ranges::transform(sent_, marks.begin(), mark_of);
  for (int member = 0; const auto& [weights, sent] : sharers.gather(std::pair{own_weights, marks})) {
    const int from = sharers.seats()[member].rank, to = sharers.self().rank;
    for (const std::vector<Digest>& round : odd_rounds_) {
      if (round[member] == weights) continue;
      damaged.push_back({from, to, false});
      break;
    }
    if (sent[own_] != mark_of(arrived_[member++])) damaged.push_back({from, to, true});
  }
  return damaged;
}

}  // namespace lockstep
