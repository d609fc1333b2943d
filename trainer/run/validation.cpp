#include "trainer/run/validation.h"

#include <algorithm>
#include <bit>

#include "trainer/healing/roster.h"
#include "trainer/inference/scorer.h"
#include "trainer/judge/poll.h"
#include "trainer/judge/witnesses.h"

namespace lockstep {

Validation score_split(const Config& config, Stepper& stepper, const Split& split, Group& group,
                       const std::vector<int>& holders, int64_t step, double shadow,
                       const std::function<bool()>& must_stop) {
  SplitScorer scorer(config, stepper.backend(), stepper.weights(), split, group,
                     stepper.ops().sharding.gathers() ? &stepper.partition() : nullptr);
  const int64_t workers = std::ssize(holders);
  const auto share_out = [&](double share, int64_t turn) {
    std::vector<SplitScorer::Task> tasks;
    for (int64_t batch = 0; batch < scorer.batches(); ++batch) {
      if (is_sampled(batch / workers + 1, share)) tasks.push_back({batch, holders[(batch + turn) % workers]});
    }
    return scorer.score(tasks, must_stop);
  };
  const auto differs = [](const Score& a, const Score& b) {
    return std::bit_cast<Digest>(a.sum) != std::bit_cast<Digest>(b.sum);
  };
  auto first = share_out(1, 0);
  auto second = first ? share_out(std::min(shadow, 1.0), 1) : std::nullopt;
  if (second && shadow < 1 &&
      std::ranges::any_of(*second, [&](const Score& s) { return differs(s, (*first)[s.batch]); }))
    second = share_out(1, 1);
  if (!second) return {};

  Validation validation{{}, workers > 1 && second->size() == first->size()};
  for (const Score& again : *second) {
    Score& score = (*first)[again.batch];
    if (!differs(score, again)) continue;
    const auto vote_of = [&](const Score& s) {
      const Seat& seat = group.seats()[group.index_of(s.rank)];
      if (s.tokens != score.tokens) {
        throw SharedError(
            Exit::bad_input,
            fmt::format("{}: gives other validation tokens on {} than on {}; no device is to blame",
                        split.corpus->name(), seat.device.name, group.seats()[group.index_of(score.rank)].device.name));
      }
      return Vote{seat, std::bit_cast<Digest>(s.sum),
                  fmt::format("a sum of {} for validation batch {}", s.sum, s.batch)};
    };
    const auto ask_all = [&] {
      std::vector<SplitScorer::Task> tasks;
      tasks.reserve(holders.size());
      for (const int rank : holders) tasks.push_back({score.batch, rank});
      std::vector<Vote> votes;
      const auto scores = scorer.score(tasks, [] { return false; });
      for (const Score& s : scores.value_or(std::vector<Score>())) votes.push_back(vote_of(s));
      return votes;
    };
    const auto examine = [&] { return GroupWitnesses(stepper, group).examine(step, {}); };
    const Ruling ruling = poll(
        {{.step = step, .guard = Guard::shadow}, group.seats(), {vote_of(score), vote_of(again)}, ask_all, examine});
    ruling.add_to(validation.findings);
    if (!ruling.truth) return {{}, false, validation.findings};
    validation.is_verified &= !ruling.is_lone;
    score.sum = std::bit_cast<double>(*ruling.truth->value);
  }
  validation.loss = scorer.mean(*first);
  return validation;
}

}  // namespace lockstep
