// Scores batches, has other devices score a share of them again, and settles where they differ.
#pragma once

#include "trainer/inference/scorer.h"
#include "trainer/workload/finding.h"

namespace lockstep {

struct Scoring {
  int64_t batches = 0;
  /// Gives nothing if it is cut short, which only one that `may_stop` is.
  std::function<std::optional<std::vector<Score>>(const std::vector<ScoreTask>&, bool may_stop)> score;
  /// As for a Question.
  std::function<std::vector<std::string>()> examine;
  /// The files, and a score in words.
  std::string data_name;
  std::function<std::string(const Score&)> show;
};

struct CrossChecked {
  /// Left out if it was cut short, or a difference stayed open.
  std::optional<std::vector<Score>> scores{};
  bool is_verified = false;
  Findings findings{};
};

/// Every member calls it. `holders` are the ranks that score.
CrossChecked cross_check(const Scoring& scoring, Group& group, const std::vector<int>& holders, int64_t step,
                         double shadow);

/// `scorer` must outlive it.
Scoring scoring_of(SplitScorer& scorer, const Split& split, std::function<bool()> must_stop,
                   std::function<std::vector<std::string>()> examine);

}  // namespace lockstep
