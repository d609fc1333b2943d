#include "kernels/collectives/roll_call.h"

#include <deque>
#include <set>

#include "tests/support.h"

namespace lockstep {
namespace {

constexpr double kTimeout = 100;

/// Ranks on a simulated clock. At first all wait for each other.
class Ranks {
 public:
  explicit Ranks(int count) {
    for (int rank = 0; rank < count; ++rank) seats_.push_back({rank, {fmt::format("node{}/cpu0", rank)}});
    for (int rank = 0; rank < count; ++rank) {
      RollCall& call = calls_.emplace_back(rank, [this, rank](RollCall::Message message) {
        in_flight_.emplace_back(message.rank, RollCall::Message{rank, message.word});
      });
      call.set_seats(seats_);
      call.set_timeout(kTimeout);
      waits_.emplace_back().emplace(call, seats_);
    }
  }

  void work(int rank) { waits_[rank].reset(); }
  void wait(int rank, bool rests = false) { waits_[rank].emplace(calls_[rank], seats_, rests); }
  void freeze(int rank) { frozen_.insert(rank); }

  /// The verdicts, of all ranks that reach one within three seconds of the first.
  std::vector<std::string> run(int seconds) {
    std::map<size_t, std::string> verdicts;
    for (int tick = 0, last = seconds * 2; tick < last; ++tick) {
      for (const auto& [to, message] : std::exchange(in_flight_, {})) {
        ++messages;
        if (!frozen_.contains(to)) calls_[to].receive(message);
      }
      for (size_t rank = 0; rank < calls_.size(); ++rank) {
        const auto verdict = frozen_.contains(static_cast<int>(rank)) ? std::nullopt : calls_[rank].tick(0.5);
        if (verdict && verdicts.empty()) last = tick + 6;
        if (verdict) verdicts.emplace(rank, *verdict);
      }
    }
    std::vector<std::string> texts;
    texts.reserve(verdicts.size());
    for (const auto& [rank, verdict] : verdicts) texts.push_back(verdict);
    return texts;
  }

  int64_t messages = 0;

 private:
  std::vector<Seat> seats_;
  std::deque<RollCall> calls_;
  std::deque<std::optional<RollCall::Waiting>> waits_;
  std::vector<std::pair<int, RollCall::Message>> in_flight_;
  std::set<int> frozen_;
};

TEST(RollCall, NamesAFrozenRankOnceWithinTheTimeOutAndInFewMessages) {
  for (const int frozen : {0, 1, 700}) {
    Ranks ranks(1024);
    ranks.freeze(frozen);
    EXPECT_EQ(
        ranks.run(kTimeout),
        std::vector{fmt::format(
            "no answer within 100 s (--timeout) from rank {0} on node{0}/cpu0: stopped, frozen or cut off", frozen)});
    EXPECT_LT(ranks.messages, 5 * 1024);
  }
}

TEST(RollCall, NamesARankThatIsStuckAndNotOneThatWasSlow) {
  Ranks ranks(8);
  ranks.wait(0, true);
  ranks.work(3);
  ranks.work(5);
  EXPECT_TRUE(ranks.run(80).empty());
  ranks.wait(3);
  const std::vector<std::string> verdicts = ranks.run(20);
  ASSERT_EQ(verdicts.size(), 1U);
  EXPECT_TRUE(verdicts[0].starts_with("rank 5 on node5/cpu0 did not join")) << verdicts[0];
}

TEST(RollCall, LetsRanksRestForAnyTimeWhileAllAnswer) {
  Ranks ranks(4);
  ranks.work(0);
  for (const int rank : {1, 2, 3}) ranks.wait(rank, true);
  EXPECT_TRUE(ranks.run(20 * kTimeout).empty());
  ranks.freeze(0);
  EXPECT_NE(ranks.run(2 * kTimeout).at(0).find("from rank 0 on node0/cpu0:"), std::string::npos);
}

TEST(RollCall, NamesNobodyIfAllAnswerAndWait) {
  const std::vector<std::string> verdicts = Ranks(4).run(2 * kTimeout);
  ASSERT_EQ(verdicts.size(), 1U);
  EXPECT_EQ(verdicts[0].find("node"), std::string::npos);
}

}  // namespace
}  // namespace lockstep
