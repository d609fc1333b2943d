// The rules by which a PyTorch job's record is judged, on made-up measurements.
#include <gtest/gtest.h>

#include "trainer/guards/exact.h"
#include "trainer/judge/rounds.h"
#include "trainer/workload/job_record.h"

namespace lockstep {
namespace {

/// An output, a timing that is sent, the sum, and the weights.
const std::vector<std::string> kJobKinds(3, "csrm");

struct JobChange {
  int rank;
  const char* key;
  Value value;
};

StepRecord job_step_with(const std::vector<JobChange>& changes) {
  Value measured =
      Value::map({{"kinds", kJobKinds[0]}, {"events", Value::list({1, 2, 3, 4})}, {"gradients", Value::list()}});
  for (const char* key :
       {"batch", "used", "weights", "optimizer", "shared", "balance", "added", "added_again", "loss_bits", "rate_bits"})
    measured.set(key, 0);
  std::vector<Value> ranks(3, measured);
  for (const JobChange& change : changes) ranks[change.rank].set(change.key, change.value);
  return job_step(1, ranks, {std::vector<Replica>(3)}, 0);
}

std::vector<std::pair<int, Site>> job_departures(const StepRecord& other,
                                                 const std::vector<std::string>& kinds = kJobKinds) {
  std::vector<std::pair<int, Site>> found;
  std::ranges::transform(departures(job_step_with({}), kinds, other), std::back_inserter(found),
                         [](const Departure& d) { return std::pair(d.rank, d.site); });
  return found;
}

TEST(JobRecord, AccusesOnlyARankWhoseOwnWorkDiffersFirst) {
  const Value downstream = Value::list({1, 2, 9, 9});
  const StepRecord spoiled =
      job_step_with({{0, "events", downstream}, {1, "events", Value::list({9, 2, 9, 9})}, {2, "events", downstream}});
  EXPECT_EQ(job_departures(spoiled), (std::vector{std::pair(1, Site::compute)}));
  EXPECT_EQ(job_departures(job_step_with({{2, "events", Value::list({9, 2, 9, 9})}, {2, "used", 9}})),
            (std::vector{std::pair(2, Site::memory)}));
}

TEST(JobRecord, PassesOverWhatIsExchangedAndChangesNothing) {
  EXPECT_TRUE(same_work(job_step_with({}), job_step_with({{0, "events", Value::list({1, 9, 3, 4})}})));
  const StepRecord spoiled =
      job_step_with({{0, "events", Value::list({1, 9, 9, 9})}, {1, "events", Value::list({1, 9, 3, 9})}});
  EXPECT_EQ(job_departures(spoiled, std::vector<std::string>(3, "cnrm")), (std::vector{std::pair(1, Site::memory)}));
}

TEST(JobRecord, FailsItsChecksForAWrongSumOrReplica) {
  EXPECT_TRUE(check_job_step(job_step_with({{0, "balance", 5}, {2, "balance", -5}})).empty());
  EXPECT_EQ(check_job_step(job_step_with({{1, "balance", 5}})).at(0).rank, std::nullopt);
  for (const char* key : {"added", "shared", "used", "optimizer"})
    EXPECT_EQ(check_job_step(job_step_with({{1, key, 5}})).at(0).rank, 1) << key;
}

Verdict verdict_when_outvoted(const std::vector<int>& losers) {
  Rounds rounds({{0, {"a/cpu0"}}, {1, {"a/cpu1"}}, {2, {"a/cpu2"}}, {3, {"a/cpu3"}}});
  for (size_t round = 0; round < 20; ++round) {
    std::vector<std::vector<Digest>> events(4, {round});
    if (round < losers.size()) ++events[losers[round]][0];
    rounds.add(events, std::vector<std::vector<std::string>>(4, {"forward/head"}));
  }
  return rounds.outcome().verdict;
}

TEST(Rounds, ConvictOnlyWhatARaceWouldNotExplain) {
  EXPECT_EQ(verdict_when_outvoted({}), Verdict::clean);
  EXPECT_EQ(verdict_when_outvoted({1, 1, 1, 1, 1}), Verdict::suspect);
  EXPECT_EQ(verdict_when_outvoted({1, 1, 1, 1, 1, 1}), Verdict::hardware);
  EXPECT_EQ(verdict_when_outvoted({1, 1, 1, 1, 1, 1, 2}), Verdict::suspect);
  EXPECT_EQ(verdict_when_outvoted({1, 1, 1, 1, 1, 1, 2, 0}), Verdict::unrepeatable);
}

}  // namespace
}  // namespace lockstep
