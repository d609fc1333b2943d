#include <numeric>
#include <random>

#include "tests/support.h"
#include "triage/fleet/links/analysis.h"
#include "triage/fleet/scan/scan.h"
#include "triage/fleet/scan/tester.h"

namespace lockstep::fleet {
namespace {

std::string node(int number) { return fmt::format("node{}", number); }

/// Rounds of disjoint subsets of 64 nodes. The noise is Student's t with 3 degrees and a deviation of 1%, on a random
/// walk and a slow wave of 3%.
std::vector<LinkTrial> simulate(int seed, int rounds, int size,
                                const std::function<double(std::span<const int>)>& slowdown) {
  std::mt19937_64 random(seed);
  std::student_t_distribution<double> noise(3);
  std::vector<int> order(64);
  std::iota(order.begin(), order.end(), 0);
  std::vector<LinkTrial> trials;
  double walk = 0;
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(order, random);
    walk += std::normal_distribution(0.0, 0.001)(random);
    for (int first = 0; first < 64; first += size) {
      const std::span<const int> subset(&order[first], size);
      LinkTrial& trial = trials.emplace_back(LinkTrial{size == 2 ? "pair" : "all-reduce", {}, 1 << 20});
      for (const int member : subset) trial.devices.push_back(node(member));
      trial.seconds =
          (1 + slowdown(subset)) * std::exp(walk + 0.03 * std::sin(round / 60.0) + 0.01 / std::sqrt(3) * noise(random));
    }
  }
  return trials;
}

auto slow_node(int number, double effect) {
  return [=](std::span<const int> subset) { return effect * static_cast<double>(std::ranges::count(subset, number)); };
}

TEST(Links, NameANodeThatIsThreeInAThousandSlowAndSpareAHealthyFleet) {
  int named = 0, covered = 0, accused = 0;
  int64_t needed = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const Assessment healthy = analyse_links(simulate(1000 + seed, 320, 8, slow_node(0, 0)), {});
    accused += healthy.findings.empty() ? 0 : 1;
    needed += healthy.facts["trials_needed"].integer();
    const Assessment found = analyse_links(simulate(seed, 320, 8, slow_node(seed % 64, 0.003)), {});
    if (found.findings.size() != 1 || found.findings[0].seat->device.name != node(seed % 64)) continue;
    ++named;
    covered += found.finding_facts[0]["low"].real() <= 0.003 && 0.003 <= found.finding_facts[0]["high"].real() ? 1 : 0;
  }
  // What it says is needed must be about enough.
  int named_at_need = 0;
  for (int seed = 0; seed < 100; ++seed)
    named_at_need +=
        analyse_links(simulate(seed, static_cast<int>(needed / 800), 8, slow_node(5, 0.003)), {}).findings.empty() ? 0
                                                                                                                   : 1;
  std::printf("of 2560 trials: %d named, %d intervals right, %d accused; %d named at the %ld said to be needed\n",
              named, covered, accused, named_at_need, needed / 100);
  EXPECT_GE(named, 95);
  EXPECT_GE(covered, 93);
  EXPECT_LE(accused, 5);
  EXPECT_GE(named_at_need, 88);
}

TEST(Links, TellALinkFromItsEndsAndFindTwoSlowNodes) {
  const auto link = [](std::span<const int> pair) { return pair[0] + pair[1] == 1 ? 0.2 : 0; };
  const Assessment one = analyse_links(simulate(1, 1500, 2, link), {});
  ASSERT_EQ(one.findings.size(), 1);
  EXPECT_EQ(one.finding_facts[0]["link"].text(), "node0 and node1");
  const auto both = [](std::span<const int> subset) {
    return std::max(slow_node(3, 0.5)(subset), slow_node(9, 0.01)(subset));
  };
  const Assessment two = analyse_links(simulate(2, 200, 8, both), {});
  ASSERT_EQ(two.findings.size(), 2);
  EXPECT_EQ(two.findings[0].seat->device.name + two.findings[1].seat->device.name, "node3node9");
}

TEST(Links, NameNobodyOnAFewWrongSumsOrOnTwinsAndIgnoreAStrayTrial) {
  std::vector<LinkTrial> trials = simulate(3, 60, 8, slow_node(4, 0.5));
  trials[0].is_crowded = trials[1].drill = true;
  const Assessment slow = analyse_links(trials, {});
  EXPECT_TRUE(slow.findings.size() == 1 && slow.findings[0].seat && !slow.drill);

  for (LinkTrial& trial : trials) {
    if (std::ranges::count(trial.devices, node(4)) > 0) trial.devices[trial.devices[0] == node(4) ? 1 : 0] = "twin";
  }
  EXPECT_FALSE(analyse_links(trials, {}).findings.at(0).seat);

  const auto wrong = [](const char* other) { return LinkTrial{"pair", {"a", other}, 8, 1, {other}}; };
  EXPECT_FALSE(analyse_links({wrong("b"), wrong("c"), wrong("d"), {"pair", {"b", "c"}, 8, 1}}, {}).findings.at(0).seat);
}

TEST(Links, CallTooFewTrialsInconclusive) {
  EXPECT_EQ(analyse_links(simulate(1, 3, 8, slow_node(0, 0)), {}).verdict(), Verdict::inconclusive);
  EXPECT_EQ(analyse_links({}, {}).verdict(), Verdict::inconclusive);
}

TEST(Scan, KeepsAFailureOnlyIfItWasAgainstTheMajoritysAnswers) {
  std::vector<DeviceResult> devices(3);
  devices[0].answers = {1, 2, 1};
  devices[1].answers = {2};
  devices[2].answers = {1, 1};
  for (DeviceResult& device : devices) device.tests = {{"ops", 5, 3}};
  check_answers(devices);
  EXPECT_EQ(devices[0].tests.front().failures, 3);
  EXPECT_EQ(devices[0].tests.back().name, "answers");
  EXPECT_EQ(devices[1].tests.front().failures, 0);
  EXPECT_EQ(devices[2].tests.size(), 1U);
}

}  // namespace
}  // namespace lockstep::fleet
