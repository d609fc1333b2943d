#include "triage/replay/scheduler.h"

#include <algorithm>
#include <set>
#include <span>

#include "triage/replay/bookmark.h"

namespace lockstep {
namespace {

/// Two to disagree and one to break the tie.
constexpr int64_t kLeastTeam = 3;
/// Teams get more stretches at a time until a turn takes this long. The bookmark is written between turns.
constexpr double kTurnSeconds = 2;
constexpr double kReportSeconds = 5;

/// Says how far the replay is, as the first team sees it.
class Pace {
 public:
  Pace(const Console& console, const std::vector<Stretch>& stretches) : console_(console) {
    for (const Stretch& stretch : stretches) total_ += stretch.steps();
  }

  void begin_turn(int64_t teams) { teams_ = teams; }
  void step(int64_t step) {
    begun_ += teams_;
    if (watch_.seconds() < next_report_) return;
    next_report_ = watch_.seconds() + kReportSeconds;
    console_.say("replaying step {}; {}% done, and about {} left", step,
                 100 * std::min(done_ + begun_, total_) / total_, describe_duration(seconds_left()));
  }
  void finish(const Evidence& evidence) {
    if (evidence.is_cut_short) return;
    done_ += evidence.stretch.steps();
    begun_ = 0;
  }
  double seconds_left() const {
    const int64_t passed = std::clamp<int64_t>(done_ + begun_, 1, total_);
    return watch_.seconds() * static_cast<double>(total_ - passed) / static_cast<double>(passed);
  }

 private:
  const Console& console_;
  Stopwatch watch_;
  double next_report_ = 1;
  int64_t total_ = 0;
  int64_t done_ = 0;
  int64_t begun_ = 0;
  int64_t teams_ = 1;
};

/// The members that no replay has caught, or all if that leaves none.
std::vector<int> sound_members(const Group& group, const std::vector<Evidence>& evidence) {
  std::vector<bool> is_caught(group.size());
  for (const Evidence& part : evidence) {
    for (const Finding& finding : part.findings) {
      for (int member = 0; finding.in_replay && member < group.size(); ++member)
        is_caught[member] = is_caught[member] || same_device(finding.seat->device, group.seats()[member].device);
    }
  }
  const bool all = std::ranges::count(is_caught, false) == 0;
  std::vector<int> members;
  for (int member = 0; member < group.size(); ++member) {
    if (all || !is_caught[member]) members.push_back(member);
  }
  return members;
}

std::vector<Stretch> not_yet_replayed(std::vector<Stretch> stretches, const std::vector<Evidence>& done) {
  std::set<int64_t> known;
  for (const Evidence& evidence : done) known.insert(evidence.stretch.checkpoint);
  std::erase_if(stretches, [&](const Stretch& stretch) { return known.contains(stretch.checkpoint); });
  return stretches;
}

/// From the times that the run recorded for some of the steps. A CPU that replays a GPU's run goes by the arithmetic.
std::string estimate(const Session& session, const std::vector<Stretch>& pending, int64_t members) {
  constexpr size_t kSamples = 8;
  constexpr double kCpuFlops = 5e10;
  const RecordedRun& subject = session.subject;
  double steps = 0, each = 0, microbatches = 1;
  for (const Stretch& stretch : pending) steps += static_cast<double>(stretch.steps());
  const size_t count = std::min(kSamples, pending.size());
  for (size_t i = 0; i < count; ++i) {
    const StepRecord record = subject.ledger->step(pending[i * pending.size() / count].last);
    microbatches = static_cast<double>(std::max<size_t>(record.microbatches.size(), 1));
    const double share =
        microbatches / (microbatches + static_cast<double>(record.rechecks.size())) / static_cast<double>(count);
    for (const RankRecord& rank : record.ranks) each += share * rank.compute_seconds;
  }
  const bool is_other_kind =
      subject.is_on_cpus && !subject.is_inference && subject.ledger->launches().back().seats.front().device.has_uuid();
  if (is_other_kind)
    each = 6 * static_cast<double>(Layout(subject.config.model).size()) *
           static_cast<double>(subject.config.tokens_per_step()) / kCpuFlops;
  const double at_once =
      std::min(static_cast<double>(members), microbatches * static_cast<double>(std::max<size_t>(pending.size(), 1)));
  const double seconds = std::isfinite(each) ? std::max(1.0, steps * each / at_once) : 1;
  return fmt::format("estimate: {} should take about {}, if each rank here {}",
                     counted(static_cast<int64_t>(steps), "step"), describe_duration(seconds),
                     is_other_kind ? "does 50 GFLOP/s" : "is as fast as the run's were");
}

void announce(const Session& session, int64_t done, const std::vector<Stretch>& stretches, Group& group) {
  const int64_t pending = std::ssize(stretches);
  if (done > 0) {
    session.console.say("going on with an unfinished triage, which has replayed {}; --afresh starts again",
                        counted(done, "stretch", "stretches"));
  }
  session.console.say("replaying {}, from the alarms and the end backward{}", counted(pending, "stretch", "stretches"),
                      session.budget.seconds() ? ", for at most " + describe_duration(*session.budget.seconds()) : "");
  group.run_checked([&] {
    if (group.index() == 0 && pending > 0) session.console.say("{}", estimate(session, stretches, group.size()));
  });
}

/// One member's part in a turn.
struct Turn {
  int64_t teams = 1;
  /// `teams` for a member that sits out.
  int64_t team = 0;
  std::vector<Stretch> own{};
  /// How many stretches all the teams take.
  int64_t taken = 0;
};

/// Forms teams of `members`, and gives each up to `each` of the first of `pending`.
Turn plan_turn(const std::vector<int>& members, int member, int64_t microbatches, std::span<const Stretch> pending,
               int64_t each) {
  // A team with a rank for every microbatch is as fast as the training was, however uneven the stretches are.
  const int64_t useful = std::max(kLeastTeam, microbatches);
  Turn turn{std::clamp(std::ssize(members) / useful, int64_t{1}, std::ssize(pending))};
  const int64_t place = std::ranges::find(members, member) - members.begin();
  turn.team = place * turn.teams / std::ssize(members);
  turn.taken = std::min(std::ssize(pending), turn.teams * each);
  for (int64_t i = turn.team; turn.team < turn.teams && i < turn.taken; i += turn.teams) turn.own.push_back(pending[i]);
  return turn;
}

}  // namespace

Replayed replay_in_teams(Session& session, Group& group, const std::vector<Stretch>& stretches) {
  const Bookmark bookmark(session.subject, session.console);
  const bool keeps_bookmark = group.index() == 0;
  std::vector<Evidence> done = group.share(keeps_bookmark ? bookmark.read(stretches) : std::vector<Evidence>(), 0);
  const int64_t done_before = std::ssize(done);
  const std::vector<Stretch> pending = not_yet_replayed(stretches, done);
  announce(session, done_before, pending, group);

  Pace pace(session.console, pending);
  Stopwatch since_bookmark;
  bool is_cut_short = false;
  const auto take = [&](const Turn& turn) {
    std::vector<Evidence> own, all;
    group.run_split([&] {
      own = replay(session, group.split(static_cast<int>(turn.team)), turn.own, [&](int64_t step) { pace.step(step); });
    });
    for (const std::vector<Evidence>& theirs : group.gather(own)) append(all, theirs);
    return all;
  };
  const auto keep = [&](const Evidence& part) {
    pace.finish(done.emplace_back(part));
    is_cut_short |= part.is_cut_short;
  };
  for (int64_t next = 0, each = 1; next < std::ssize(pending) && !is_cut_short;) {
    const bool is_sharded = session.workload.residence() == Residence::sharded;
    // A job's members only start its ranks, and all are needed for that.
    const Turn turn = plan_turn(sound_members(group, session.subject.is_job ? std::vector<Evidence>() : done),
                                group.index(), is_sharded ? group.size() : session.subject.config.train.microbatches,
                                std::span(pending).subspan(next), each);
    next += turn.taken;

    const Stopwatch watch;
    pace.begin_turn(turn.teams);
    std::vector<Stretch> disputed;
    for (const Evidence& part : take(turn)) {
      // A small team may have a majority of like faults, so it only screens, and all members judge what it doubts.
      if (turn.teams > 1 && part.is_disputed()) disputed.push_back(part.stretch);
      if (turn.teams == 1 || !part.is_disputed()) keep(part);
    }
    for (const Stretch& stretch : disputed) {
      const std::vector<int> members = sound_members(group, done);
      for (const Evidence& part : take(plan_turn(members, group.index(), std::ssize(members), {&stretch, 1}, 1)))
        keep(part);
    }
    if (group.share(watch.seconds(), 0) < kTurnSeconds) each *= 2;
    if (keeps_bookmark && next < std::ssize(pending) && !is_cut_short && since_bookmark.seconds() >= kTurnSeconds / 4) {
      bookmark.write(done);
      since_bookmark = {};
    }
  }
  if (!is_cut_short) {
    if (keeps_bookmark) bookmark.remove();
    return {done, ""};
  }
  const bool can_go_on =
      keeps_bookmark && bookmark.write(done) && std::ranges::count(done, false, &Evidence::is_cut_short) > done_before;
  const std::string why =
      fmt::format("the budget of {} ran out, and the rest would take about {}; {}",
                  describe_duration(*session.budget.seconds()), describe_duration(pace.seconds_left()),
                  can_go_on ? "the same command goes on from here" : "give a larger --budget");
  return {done, group.share(why, 0)};
}

}  // namespace lockstep
