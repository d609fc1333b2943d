// What one rank has sent and received of weights and gradients over some rounds, and whether it came through whole.
#pragma once

#include "checkpoint/ledger/records.h"
#include "trainer/schedule/moves.h"

namespace lockstep {

class Traffic {
 public:
  explicit Traffic(const ShardSeat& seat) : own_(seat.position), sent_(seat.members), arrived_(seat.members) {}

  /// Reads one round's rows. `weights` is the digest that all the working weights should have.
  void count(Backend& from, const Moves& moves, const Senders& senders, Digest weights);
  bool had_weights() const { return odd_rounds_.empty(); }
  /// Of the pieces of gradients.
  Int128 sent_checksum() const { return checksum_of(sent_); }
  Int128 arrived_checksum() const { return checksum_of(arrived_); }

  /// The damaged links that end at this rank, whose shard should add `own_weights` to that digest. All `sharers` call
  /// it. They compare totals, and say more only if those differ.
  std::vector<DamagedLink> find_damage(Group& sharers, Digest own_weights) const;

 private:
  static Int128 checksum_of(const std::vector<Tally>& tallies);

  int own_;
  /// By the member at the other end.
  std::vector<Tally> sent_, arrived_;
  /// For each round whose weights were wrong, what came from each member.
  std::vector<std::vector<Digest>> odd_rounds_;
};

}  // namespace lockstep
