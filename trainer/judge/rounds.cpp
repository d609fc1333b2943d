#include "trainer/judge/rounds.h"

#include <algorithm>

#include "kernels/support/hash.h"
#include "kernels/support/text.h"
#include "trainer/workload/vote.h"

namespace lockstep {
namespace {

/// A race strikes devices at random. Among three, it has one lose so many rounds and no other any once in 243 tries.
constexpr int64_t kRoundsToConvict = 6;

}  // namespace

void Rounds::add(const std::vector<std::vector<Digest>>& events,
                 const std::vector<std::vector<std::string>>& addresses) {
  ++count_;
  std::vector<Ballot> ballots;
  ballots.reserve(seats_.size());
  for (const Seat& seat : seats_) ballots.push_back({seat.rank, hash_bytes(pack(events.at(seat.rank)))});
  const std::optional<Digest> truth = majority(ballots, std::ssize(seats_));
  const Ballot& right = truth ? *std::ranges::find(ballots, *truth, &Ballot::value) : ballots.front();
  for (const Ballot& ballot : ballots) {
    if (ballot.value == right.value) continue;
    const std::vector<Digest>& known = events[right.voter];
    const size_t place = std::ranges::mismatch(known, events[ballot.voter]).in1 - known.begin();
    const std::string& address = addresses.at(right.voter).at(std::min(place, known.size() - 1));
    if (!truth) return void(split_ = split_.value_or(address));
    const auto [entry, is_new] = outvoted_.try_emplace(
        ballot.voter, Finding{.seat = seats_[ballot.voter], .step = count_, .op = address, .occurrences = 0});
    ++entry->second.occurrences;
    for (const Ballot& other : ballots) {
      if (is_new && other.value == truth) entry->second.add_witness(seats_[other.voter].device.name);
    }
  }
}

Rounds::Outcome Rounds::outcome() const {
  const int64_t devices = std::ssize(seats_);
  if (2 * std::ssize(outvoted_) > devices) {
    return {Verdict::unrepeatable,
            {},
            {fmt::format("{} of {} devices were outvoted, one at {}", outvoted_.size(), devices,
                         outvoted_.begin()->second.op)}};
  }
  Outcome outcome;
  if (split_) {
    outcome.reasons.push_back(
        fmt::format("the devices differ at {}, and no bits have a majority: {}", *split_,
                    devices < 3 ? "that takes three devices" : "the model does not repeat itself, or several err"));
  }
  if (devices < 2) outcome.reasons.emplace_back("one device has none to be compared with; launch three or more");
  for (const auto& [rank, first] : outvoted_) {
    Finding& finding = outcome.findings.emplace_back(first);
    finding.evidence = fmt::format("it was outvoted in {} of {}", finding.occurrences, counted(count_, "round"));
    // Beside another that errs now and then, only a device that always errs is beyond a race.
    const bool is_alone = outvoted_.size() == 1 && !split_;
    finding.is_suspect = finding.occurrences < (is_alone ? kRoundsToConvict : std::max(kRoundsToConvict, count_));
  }
  outcome.verdict = verdict_of(outcome.findings, !outcome.reasons.empty());
  return outcome;
}

}  // namespace lockstep
