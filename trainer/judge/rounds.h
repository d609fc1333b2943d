// Judges devices that all do the same work, round after round, with kernels that may not repeat themselves.
#pragma once

#include <map>

#include "trainer/judge/verdict.h"

namespace lockstep {

class Rounds {
 public:
  struct Outcome {
    Verdict verdict = Verdict::inconclusive;
    std::vector<Finding> findings{};
    std::vector<std::string> reasons{};
  };

  explicit Rounds(std::vector<Seat> seats) : seats_(std::move(seats)) {}

  /// `events` has each seat's digests in order, and `addresses` names each seat's.
  void add(const std::vector<std::vector<Digest>>& events, const std::vector<std::vector<std::string>>& addresses);
  int64_t count() const { return count_; }
  const std::vector<Seat>& seats() const { return seats_; }
  Outcome outcome() const;

 private:
  std::vector<Seat> seats_;
  int64_t count_ = 0;
  /// Where the first round with no majority went apart.
  std::optional<std::string> split_;
  /// By rank.
  std::map<int, Finding> outvoted_;
};

}  // namespace lockstep
