// The rules of evidence, on simulated devices.
#include <random>

#include "kernels/numbers/philox.h"
#include "tests/support.h"
#include "triage/evidence/odds.h"
#include "triage/evidence/search.h"
#include "triage/replay/stretches.h"

namespace lockstep {
namespace {

constexpr Demand kDemand{.steps = 16, .microbatches = 16};

/// A pool's trace is 0 if it is healthy, and otherwise depends on its faulty members, or with `alike` does not.
Probe steady_faults(const std::vector<int>& faulty, bool alike = false) {
  return [=](const std::vector<Pool>& pools) {
    std::vector<Outcome> outcomes;
    for (const Pool& pool : pools) {
      Outcome& outcome = outcomes.emplace_back();
      for (const int device : faulty) {
        if (pool.contains({device, device + 1}))
          outcome.trace = alike ? 1 : mix(outcome.trace + index_key(device * 10'000 + pool.size()));
      }
    }
    return outcomes;
  };
}

TEST(Search, FindsOneSteadyCulpritInLogarithmicRounds) {
  for (const auto& [devices, rounds] : {std::pair{3, 2}, {5, 3}, {8, 3}, {4096, 12}}) {
    for (int culprit = 0; culprit < devices; culprit += 1 + devices / 20) {
      for (const Digest recorded : {0, 99}) {
        const SearchResult result = search_devices(devices, steady_faults({culprit}), recorded, kDemand);
        EXPECT_EQ(result.culprits, std::vector{culprit});
        EXPECT_LE(result.rounds, rounds);
      }
    }
  }
}

TEST(Search, FindsSeveralCulpritsAndNoInnocentEvenIfTheyErrAlike) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const int devices = 9 + static_cast<int>(random() % 200);
    std::set<int> faulty;
    for (int i = 0; i <= trial % 4; ++i) faulty.insert(static_cast<int>(random() % devices));
    const std::vector<int> expected(faulty.begin(), faulty.end());
    ASSERT_EQ(search_devices(devices, steady_faults(expected, trial % 3 == 0), 0, kDemand).culprits, expected) << trial;
  }
}

TEST(Search, NeverTakesTheLedgersWordAlone) {
  const SearchResult result = search_devices(2, steady_faults({1}), 0, kDemand);
  EXPECT_FALSE(result.truth);
  EXPECT_TRUE(result.culprits.empty() && result.cleared.empty());
  EXPECT_EQ(search_devices(8, steady_faults({}), 99, kDemand).cleared.size(), 8);
}

TEST(Search, BlamesALinkOnlyIfItsSumsFailRepeatedly) {
  for (const int failures : {1, 100}) {
    int left = failures;
    const Probe probe = [&](const std::vector<Pool>& pools) {
      std::vector<Outcome> outcomes;
      outcomes.reserve(pools.size());
      for (const Pool& pool : pools)
        outcomes.push_back({0, pool.contains({2, 6}) && left-- > 0 ? Failure::sum : Failure::none});
      return outcomes;
    };
    const SearchResult result = search_devices(8, probe, 0, kDemand);
    EXPECT_TRUE(result.culprits.empty());
    EXPECT_EQ(result.bad_links.size(), failures == 1 ? 0 : 1);
    EXPECT_EQ(result.unresolved.size(), failures == 1 ? 1 : 0);
  }
}

TEST(Search, AmongThousandsMissesRareFaultsNoMoreOftenThanItsConfidenceAllowsAndAccusesNoInnocent) {
  constexpr int kDevices = 4096;
  std::mt19937_64 random(7);
  int missed = 0;
  for (int trial = 0; trial < 10'000; ++trial) {
    const Demand demand{.steps = int64_t{8} << trial % 3, .microbatches = 16};
    // Half of the culprits are at the very rate that the search is asked to find.
    std::map<int, double> rates;
    for (int i = 0; i <= trial % 4; ++i)
      rates[static_cast<int>(random() % kDevices)] = random() % 2 == 0 ? 0.01 : std::pow(0.01, unit_interval(random()));
    const Probe probe = [&](const std::vector<Pool>& pools) {
      std::vector<Outcome> outcomes(pools.size());
      for (const auto& [device, rate] : rates) {
        const auto pool = std::ranges::find_if(pools, [own = device](const Pool& p) { return p.holds(own); });
        if (pool == pools.end()) continue;
        const auto work = static_cast<double>(demand.steps * std::max<int64_t>(1, demand.microbatches / pool->size()));
        if (unit_interval(random()) >= std::pow(1 - rate, work))
          outcomes[pool - pools.begin()].trace = trial % 5 == 0 ? 1 : random();
      }
      return outcomes;
    };
    const SearchResult result = search_devices(kDevices, probe, 0, demand);
    for (const int culprit : result.culprits) ASSERT_TRUE(rates.contains(culprit)) << trial;
    ASSERT_TRUE(result.bad_links.empty());
    missed += result.culprits.size() < rates.size() ? 1 : 0;
  }
  RecordProperty("missed", missed);
  EXPECT_LE(missed, 130);
}

TEST(Search, ThatRunsOutOfTimeClaimsOnlyWhatItHasTried) {
  for (const int rounds : {0, 1, 3}) {
    int left = rounds;
    const Probe probe = [&](const std::vector<Pool>& pools) {
      return std::vector<Outcome>(left-- > 0 ? pools.size() : 0);
    };
    const SearchResult result = search_devices(8, probe, 0, kDemand);
    EXPECT_FALSE(result.met_demand);
    EXPECT_EQ(result.tries, rounds == 0 ? 0 : rounds == 1 ? 64 : 64 + 256);
  }
}

TEST(Odds, MatchPublishedIntervals) {
  EXPECT_EQ(tries_needed(0.01, 0.99), 459);
  EXPECT_NEAR(rate_ruled_out(300, 0.95), 0.00994, 1e-5);
  const Rate rate = rate_of(5, 100, 0.95);
  EXPECT_NEAR(rate.low, 0.01643, 1e-5);
  EXPECT_NEAR(rate.high, 0.11283, 1e-5);
  EXPECT_NEAR(rate_of(10, 10, 0.95).low, std::pow(0.025, 0.1), 1e-9);
  EXPECT_NEAR(rate_of(500'000, 1'000'000, 0.95).high, 0.5 + 1.96 * 0.0005, 1e-5);
}

TEST(Stretches, AreTakenBackwardFromEachAlarmInDoublingWindows) {
  std::vector<Stretch> stretches;
  for (int64_t first = 0; first < 120; first += 10) stretches.push_back({first, first + 10});
  std::vector<int64_t> order;
  for (const Stretch& stretch : backward_from({45, 120}, stretches)) order.push_back(stretch.checkpoint / 10);
  EXPECT_EQ(order, (std::vector<int64_t>{4, 11, 3, 10, 2, 1, 9, 8, 0, 7, 6, 5}));
}

}  // namespace
}  // namespace lockstep
