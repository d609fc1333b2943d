// The rules of evidence for one step, on simulated devices.
#include "trainer/judge/judge.h"

#include "tests/support.h"

namespace lockstep {
namespace {

class SimulatedWitnesses : public Witnesses {
 public:
  /// They are the recording devices themselves if `host` is "run".
  SimulatedWitnesses(const std::string& host, int members) {
    for (int rank = 0; rank < members; ++rank) seats_.push_back({rank, {fmt::format("{}/cpu{}", host, rank)}});
  }

  const std::vector<Seat>& seats() const override { return seats_; }
  std::string data_name() const override { return "data"; }
  std::vector<std::vector<Replica>> digest_shards(const StepRecord&) override { return {}; }
  std::vector<Execution> compute(int64_t, const Assignment& tasks, bool) override {
    std::vector<Execution> results;
    results.reserve(tasks.size());
    for (const Task& task : tasks)
      results.push_back({task.microbatch, task.rank, {.digest = answer(task), .tensors = {}}});
    return results;
  }
  std::vector<std::string> examine(int64_t, const std::vector<Execution>&) override {
    std::vector<std::string> failures(seats_.size());
    if (failing_self_test >= 0) failures[failing_self_test] = "an op";
    return failures;
  }

  /// Judges a step in which run/cpuN recorded `digests[N]` for microbatch N. The right answer is always 0.
  std::vector<std::string> convicted(const std::vector<Digest>& digests) {
    RecordedStep recorded;
    for (int m = 0; m < std::ssize(digests); ++m) {
      recorded.seats.push_back({m, {fmt::format("run/cpu{}", m)}});
      recorded.record.ranks.emplace_back().rank = m;
      recorded.record.microbatches.push_back({m, m, {.digest = digests[m], .tensors = {}}});
    }
    StepRecord attempt;
    for (const Seat& seat : seats_) attempt.ranks.emplace_back().rank = seat.rank;
    attempt.microbatches =
        compute(1, assign_elsewhere(recorded.record.microbatches, recorded.seats, seats_, true), false);
    const Findings findings = judge_step(*this, {attempt, 0, &recorded});
    std::vector<std::string> names;
    for (const Finding& finding : by_culprit(findings.faults)) names.push_back(finding.seat->device.name);
    if (!findings.doubts.empty()) names.emplace_back("doubt");
    return names;
  }

  std::function<Digest(const Task&)> answer = [](const Task&) { return 0; };
  int failing_self_test = -1;

 private:
  std::vector<Seat> seats_;
};

using Names = std::vector<std::string>;

TEST(Judge, ConvictsTheRecordWithOneWitnessOrMore) {
  for (const int members : {1, 2, 3}) {
    EXPECT_EQ(SimulatedWitnesses("lab", members).convicted({0, 0, 0, 0}), Names());
    EXPECT_EQ(SimulatedWitnesses("lab", members).convicted({0, 0, 7, 0}), Names{"run/cpu2"});
  }
}

TEST(Judge, ALoneWitnessMustRepeatItselfPassItsSelfTestAndContradictOnlyOneDevice) {
  SimulatedWitnesses flaky("lab", 1);
  flaky.answer = [calls = Digest{0}](const Task& task) mutable { return task.microbatch == 1 ? ++calls : 0; };
  EXPECT_EQ(flaky.convicted({0, 0, 0}), Names{"lab/cpu0"});

  SimulatedWitnesses broken("lab", 1);
  broken.answer = [](const Task& task) { return task.microbatch == 1 ? 5 : 0; };
  broken.failing_self_test = 0;
  EXPECT_EQ(broken.convicted({0, 0, 0}), Names{"doubt"});

  EXPECT_EQ(SimulatedWitnesses("lab", 1).convicted({0, 3, 4, 0, 0}), Names{"doubt"});
  EXPECT_EQ(SimulatedWitnesses("lab", 2).convicted({0, 3, 4, 0, 0}), (Names{"run/cpu1", "run/cpu2"}));
}

TEST(Judge, BlamesAFaultyReplayerAndNotTheRun) {
  SimulatedWitnesses lab("lab", 3);
  lab.answer = [](const Task& task) { return task.rank == 1 ? 5 : 0; };
  EXPECT_EQ(lab.convicted({0, 0, 0, 0}), Names{"lab/cpu1"});
}

TEST(Judge, ADeviceThatRepeatsItsOwnRecordIsNoSecondVote) {
  SimulatedWitnesses lab("run", 2);
  lab.answer = [](const Task& task) { return task.rank == 0 && task.microbatch == 0 ? 5 : 0; };
  EXPECT_EQ(lab.convicted({5, 0}), Names{"doubt"});
  lab.failing_self_test = 0;
  EXPECT_EQ(lab.convicted({5, 0}), Names{"run/cpu0"});
}

TEST(Judge, DoesNotConvictAWholeFleet) {
  EXPECT_EQ(SimulatedWitnesses("lab", 3).convicted({1, 2, 3, 4}), Names{"doubt"});
}

TEST(Judge, TwoAgainstOneConvictsNobodyWhileOthersCanBeAsked) {
  for (int first = 0; first < 8; ++first) {
    SimulatedWitnesses lab("run", 8);
    lab.answer = [&](const Task& task) { return task.rank == first || task.rank == (first + 1) % 8 ? 5 : 0; };
    Names names = lab.convicted(std::vector<Digest>(8));
    std::ranges::sort(names);
    EXPECT_EQ(names,
              (Names{fmt::format("run/cpu{}", first % 7), fmt::format("run/cpu{}", first == 7 ? 7 : first + 1)}));
  }
}

TEST(Judge, APairThatIsLessThanHalfDecidesNothing) {
  SimulatedWitnesses lab("run", 5);
  lab.answer = [](const Task& task) { return task.rank < 2 ? 5 : task.rank == 2 ? 0 : 10 + task.rank; };
  EXPECT_EQ(lab.convicted({0}), Names{"doubt"});
}

}  // namespace
}  // namespace lockstep
