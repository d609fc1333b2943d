#include "trainer/run/cross_check.h"

#include <algorithm>
#include <bit>

#include "trainer/healing/roster.h"
#include "trainer/judge/poll.h"

namespace lockstep {

CrossChecked cross_check(const Scoring& scoring, Group& group, const std::vector<int>& holders, int64_t step,
                         double shadow) {
  const int64_t workers = std::ssize(holders);
  const auto share_out = [&](double share, int64_t turn) {
    std::vector<ScoreTask> tasks;
    for (int64_t batch = 0; batch < scoring.batches; ++batch) {
      if (is_sampled(batch / workers + 1, share)) tasks.push_back({batch, holders[(batch + turn) % workers]});
    }
    return scoring.score(tasks, true);
  };
  auto first = share_out(1, 0);
  auto second = first ? share_out(std::min(shadow, 1.0), 1) : std::nullopt;
  if (second && shadow < 1 &&
      std::ranges::any_of(*second, [&](const Score& s) { return s.bits != (*first)[s.batch].bits; }))
    second = share_out(1, 1);
  if (!second) return {};

  CrossChecked checked{{}, workers > 1 && second->size() == first->size()};
  bool overflows = false;
  for (const Score& again : *second) {
    Score& score = (*first)[again.batch];
    // Two devices that have both gone out of range do not agree. Once one batch rightly has, so has the whole.
    if (score.bits == again.bits && (score.is_finite || overflows)) continue;
    Digest overflowed = 0;
    const auto vote_of = [&](const Score& s) {
      const Seat& seat = group.seats()[group.index_of(s.rank)];
      if (s.tokens != score.tokens) {
        throw SharedError(
            Exit::bad_input,
            fmt::format("{}: gives other validation tokens on {} than on {}; no device is to blame", scoring.data_name,
                        seat.device.name, group.seats()[group.index_of(score.rank)].device.name));
      }
      if (!s.is_finite) overflowed = s.bits;
      return Vote{seat, s.is_finite ? std::optional(s.bits) : std::nullopt, scoring.show(s), false, !s.is_finite};
    };
    const auto ask_all = [&] {
      std::vector<ScoreTask> tasks;
      tasks.reserve(holders.size());
      for (const int rank : holders) tasks.push_back({score.batch, rank});
      std::vector<Vote> votes;
      for (const Score& s : scoring.score(tasks, false).value_or(std::vector<Score>())) votes.push_back(vote_of(s));
      return votes;
    };
    const Ruling ruling = poll({{.step = step, .guard = Guard::shadow},
                                group.seats(),
                                {vote_of(score), vote_of(again)},
                                ask_all,
                                scoring.examine});
    ruling.add_to(checked.findings);
    if (!ruling.truth) return {{}, false, checked.findings};
    checked.is_verified &= !ruling.is_lone;
    overflows |= ruling.truth->out_of_range;
    score.bits = ruling.truth->value.value_or(overflowed);
  }
  checked.scores = first;
  return checked;
}

Scoring scoring_of(SplitScorer& scorer, const Split& split, std::function<bool()> must_stop,
                   std::function<std::vector<std::string>()> examine) {
  const auto score = [&scorer, must_stop = std::move(must_stop)](const std::vector<ScoreTask>& tasks, bool may_stop) {
    return scorer.score(tasks, [&] { return may_stop && must_stop(); });
  };
  return {scorer.batches(), score, std::move(examine), split.corpus->name(), [](const Score& s) {
            return fmt::format("a sum of {} for validation batch {}", std::bit_cast<double>(s.bits), s.batch);
          }};
}

}  // namespace lockstep
