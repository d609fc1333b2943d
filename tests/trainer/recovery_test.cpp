#include "trainer/healing/recovery.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

std::vector<Finding> faults_at(const std::vector<Site>& sites) {
  std::vector<Finding> findings(sites.size());
  for (size_t i = 0; i < sites.size(); ++i) findings[i].site = sites[i];
  return findings;
}

TEST(Recovery, AuditsOnlyWhereOtherFaultsMayHavePassed) {
  const Situation replicated{.members = 4}, sharded{.members = 4, .samples_updates = true};
  EXPECT_TRUE(plan_recovery(faults_at({Site::compute}), replicated).audits);
  EXPECT_TRUE(plan_recovery(faults_at({Site::memory, Site::compute}), replicated).audits);
  EXPECT_TRUE(plan_recovery(faults_at({Site::update}), sharded).audits);
  EXPECT_EQ(plan_recovery(faults_at({Site::update, Site::memory, Site::transport}), replicated), Recovery());
  EXPECT_EQ(plan_recovery(faults_at({Site::memory, Site::transport}), sharded), Recovery());
}

TEST(Recovery, AFaultThatAnAuditFoundStartsNoSecondOneAndStillEvicts) {
  const Situation situation{.members = 4, .quarantined = {2}, .had_audit = true};
  EXPECT_EQ(plan_recovery(faults_at({Site::compute}), situation), (Recovery{.evict = {2}}));
}

TEST(Recovery, GoesOnWhileOneDeviceIsLeft) {
  const auto findings = faults_at({Site::compute});
  EXPECT_EQ(plan_recovery(findings, {.members = 3, .quarantined = {0, 2}}),
            (Recovery{.evict = {0, 2}, .audits = true}));
  EXPECT_EQ(plan_recovery(findings, {.members = 2, .quarantined = {0, 2}}), Recovery{.stops = true});
}

}  // namespace
}  // namespace lockstep
