#include "trainer/healing/recovery.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

using enum Situation::Work;

Findings against(const std::vector<int>& ranks, Site site = Site::compute) {
  Findings findings;
  for (const int rank : ranks) {
    Finding& fault = findings.faults.emplace_back(Finding{.site = site});
    if (rank >= 0) fault.seat = {rank, {"host/cpu" + std::to_string(rank)}};
  }
  return findings;
}

TEST(Recovery, AnyConvictionCallsForAnAuditAndAFaultWithNoCulpritForNone) {
  for (const Site site : {Site::compute, Site::update, Site::memory, Site::transport})
    EXPECT_EQ(plan_recovery(against({1}, site), {.members = 4}), (Recovery{.keeps_step = false, .audits = true}));
  EXPECT_EQ(plan_recovery(against({-1}), {.members = 4, .failed_sums = 2}), Recovery{.keeps_step = false});
  EXPECT_TRUE(plan_recovery(against({-1}), {.members = 4, .failed_sums = 3}).stop);
  EXPECT_EQ(plan_recovery({}, {}), Recovery());
  EXPECT_EQ(plan_recovery(against({1}), {.action = GuardAction::record}), Recovery());
}

TEST(Recovery, AFaultThatAnAuditFoundStartsNoSecondOneUnlessTwoDevicesHaveIt) {
  const Situation situation{.members = 5, .quarantined = {2}, .had_audit = true};
  EXPECT_EQ(plan_recovery(against({2}), situation), (Recovery{.keeps_step = false, .evict = {2}}));
  EXPECT_TRUE(plan_recovery(against({2, 3}), situation).audits);
}

TEST(Recovery, KeepsAnUpdateThatOutvotesAWrongOneAndRedoesATieOnce) {
  Findings outvoted = against({1}, Site::update);
  outvoted.truth = Replica();
  EXPECT_TRUE(plan_recovery(outvoted, {.work = update, .members = 3}).keeps_step);
  EXPECT_EQ(plan_recovery(outvoted, {.action = GuardAction::stop, .work = update, .members = 3}), Recovery{.stop = ""});
  EXPECT_EQ(plan_recovery({.needs_redo = true}, {.work = update, .members = 2}), Recovery{.keeps_step = false});
  EXPECT_TRUE(plan_recovery({.needs_redo = true}, {.work = update, .members = 2, .is_redo = true}).stop);
}

TEST(Recovery, GoesOnWhileOneDeviceIsLeftAndNoDoubt) {
  EXPECT_EQ(plan_recovery(against({0}), {.members = 3, .quarantined = {0, 2}}).evict, (std::vector{0, 2}));
  EXPECT_TRUE(plan_recovery(against({0}), {.members = 2, .quarantined = {0, 2}}).stop);
  EXPECT_EQ(plan_recovery({.doubts = {"a tie"}}, {.members = 2}).stop, "a tie");
}

}  // namespace
}  // namespace lockstep
