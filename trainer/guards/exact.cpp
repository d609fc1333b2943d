#include "trainer/guards/exact.h"

#include <algorithm>
#include <map>

#include "kernels/support/text.h"
#include "trainer/guards/shards.h"
#include "trainer/workload/vote.h"

namespace lockstep {
namespace {

std::string low_hex(Int128 checksum) { return hex(static_cast<uint64_t>(checksum)); }

/// Sums whose terms a fault may have made anything.
Int128 total(const StepRecord& record, Int128 RankRecord::*checksum) {
  Int128 sum = 0;
  for (const RankRecord& rank : record.ranks) __builtin_add_overflow(sum, rank.*checksum, &sum);
  return sum;
}

/// Alarms for the ranks among `ballots` that were outvoted, or one for nobody if they differ and none is. `tell` words
/// the alarm for a rank and one that is right.
void blame_dissenters(const std::vector<Ballot>& ballots, const StepRecord& record, Guard guard, std::string_view what,
                      const std::function<Alarm(const RankRecord&, const RankRecord&)>& tell,
                      std::vector<Alarm>& alarms) {
  if (std::ranges::all_of(ballots, [&](const Ballot& ballot) { return ballot.value == ballots[0].value; })) return;
  const std::optional<Digest> truth = majority(ballots, std::ssize(record.ranks));
  if (!truth) {
    alarms.push_back(
        {guard, {}, {}, fmt::format("{} replicas differ on {}, and no value has a majority", ballots.size(), what)});
    return;
  }
  std::vector<int> holders;
  for (const Ballot& ballot : ballots) {
    if (ballot.value == *truth) holders.push_back(ballot.voter);
  }
  for (const Ballot& ballot : ballots) {
    if (ballot.value == *truth) continue;
    Alarm& alarm = alarms.emplace_back(tell(record.of_rank(ballot.voter), record.of_rank(holders.front())));
    alarm.evidence += fmt::format(" on {} others", holders.size());
    alarm.witnesses = holders;
  }
}

Alarm differs(Guard guard, const RankRecord& rank, const char* op, std::string_view what, Digest wrong, Digest right) {
  return {guard, rank.rank, {}, fmt::format("{} is {} here, and {}", what, hex(wrong), hex(right)), {}, op};
}

void check_memory(const StepRecord& record, std::vector<Alarm>& alarms) {
  for (const RankRecord& rank : record.ranks) {
    if (rank.after_compute == rank.before) continue;
    const bool weights = rank.after_compute.weights != rank.before.weights;
    alarms.push_back({Guard::memory,
                      rank.rank,
                      {},
                      fmt::format("its {} changed in memory, from {} to {}", weights ? "weights" : "optimizer state",
                                  hex(weights ? rank.before.weights : rank.before.state),
                                  hex(weights ? rank.after_compute.weights : rank.after_compute.state)),
                      {},
                      weights ? "memory/all/weights" : "memory/all/moments"});
  }
}

bool check_senders(const StepRecord& record, std::vector<Alarm>& alarms) {
  bool sound = true;
  for (const RankRecord& rank : record.ranks) {
    if (rank.sent == rank.expected_checksum) continue;
    alarms.push_back({Guard::sender,
                      rank.rank,
                      {},
                      fmt::format("its {} left with checksum {}, but its microbatches add up to {}",
                                  record.sharded ? "gradients' pieces" : "accumulator", low_hex(rank.sent),
                                  low_hex(rank.expected_checksum)),
                      {},
                      record.sharded ? "" : "reduce/all/send"});
    sound = false;
  }
  return sound;
}

void check_receivers(const StepRecord& record, bool senders_sound, std::vector<Alarm>& alarms) {
  const Int128 expected = total(record, &RankRecord::expected_checksum);
  std::vector<Ballot> digests;
  std::vector<int> passed;
  std::vector<const RankRecord*> failed;
  for (const RankRecord& rank : record.ranks) {
    // After a wrong accumulator no checksum is known to be right, and all that is left is to compare.
    if (senders_sound && rank.received != expected) {
      failed.push_back(&rank);
    } else {
      digests.push_back({rank.rank, rank.sum});
      passed.push_back(rank.rank);
    }
  }
  const auto tell = [](const RankRecord& wrong, const RankRecord& right) {
    return differs(Guard::receiver, wrong, "reduce/all/receive", "the digest of the sum", wrong.sum, right.sum);
  };
  blame_dissenters(digests, record, Guard::link, "the digest of the sum", tell, alarms);
  if (failed.empty()) return;
  // Damage on the way spreads to all ranks downstream. Only damage that one rank has alone is that rank's.
  if (failed.size() > 1 || (passed.empty() && record.ranks.size() > 1)) {
    alarms.push_back(
        {Guard::link,
         {},
         {},
         fmt::format("every accumulator left right, but {} of {} ranks received a sum that fails its checksum",
                     failed.size(), record.ranks.size())});
    return;
  }
  alarms.push_back(
      {Guard::receiver,
       failed[0]->rank,
       {},
       fmt::format("the sum has checksum {} here alone, not {}: the fault is in this device or its own link",
                   low_hex(failed[0]->received), low_hex(expected)),
       passed,
       "reduce/all/receive"});
}

}  // namespace

std::vector<Alarm> check_attempt(const StepRecord& record) {
  std::vector<Alarm> alarms;
  check_memory(record, alarms);
  const bool senders_sound = check_senders(record, alarms);
  record.sharded ? check_sharded_sum(record, alarms) : check_receivers(record, senders_sound, alarms);
  return alarms;
}

std::vector<Alarm> check_update(const StepRecord& record) {
  std::vector<Alarm> alarms;
  if (!record.committed) return alarms;
  if (record.update_check == UpdateCheck::failed)
    return {{Guard::update, {}, {}, "the shards' updates, or the weights gathered from them, differ on several ranks"}};
  std::map<std::pair<Digest, Digest>, std::vector<Ballot>> alike;
  std::vector<Replica> adopted(record.ranks.size());
  if (record.sharded) {
    if (const auto alarm = check_shard_holders(record)) return {*alarm};
    if (!record.sharded->has_one_norm()) return alarms;
    // A rank answers for what it computed, and not for the shards of its group.
    adopted = group_totals(record);
  }
  for (size_t i = 0; const RankRecord& rank : record.ranks) {
    const Digest own = digest_of(rank.after_update - adopted[i++]);
    if (rank.after_compute == rank.before) alike[{digest_of(rank.before), rank.sum}].push_back({rank.rank, own});
  }
  const auto tell = [](const RankRecord& rank, const RankRecord& other) {
    const Replica &wrong = rank.after_update, &right = other.after_update;
    return wrong.state != right.state
               ? differs(Guard::update, rank, "update/all/adamw", "the new state", wrong.state, right.state)
               : differs(Guard::update, rank, "update/all/cast", "the digest of the new working weights", wrong.weights,
                         right.weights);
  };
  for (const auto& [inputs, ballots] : alike)
    blame_dissenters(ballots, record, Guard::update, "the new state", tell, alarms);
  return alarms;
}

std::vector<Alarm> check_job_sums(const StepRecord& record) {
  std::vector<Alarm> alarms;
  std::vector<Ballot> shared;
  for (const RankRecord& rank : record.ranks) {
    shared.push_back({rank.rank, rank.sum});
    if (rank.sent != rank.expected_checksum)
      alarms.push_back(
          {Guard::sender, rank.rank, {}, "it added up its pieces twice, and got two sums", {}, "reduce/all/add"});
  }
  if (static_cast<Digest>(total(record, &RankRecord::received)) != 0)
    alarms.push_back({Guard::link, {}, {}, "the pieces of a sum did not all arrive as they left"});
  const auto tell = [](const RankRecord& wrong, const RankRecord& right) {
    return differs(Guard::receiver, wrong, "reduce/all/receive", "the digest of what all received", wrong.sum,
                   right.sum);
  };
  blame_dissenters(shared, record, Guard::link, "what all received", tell, alarms);
  return alarms;
}

std::vector<Alarm> check_job_step(const StepRecord& record) {
  std::vector<Alarm> alarms = check_job_sums(record);
  if (!record.shards.empty()) return alarms;
  const auto compare = [&](Guard guard, std::string_view what, const auto& value_of) {
    std::vector<Ballot> ballots;
    ballots.reserve(record.ranks.size());
    for (const RankRecord& rank : record.ranks) ballots.push_back({rank.rank, value_of(rank)});
    const auto tell = [&](const RankRecord& wrong, const RankRecord& right) {
      return differs(guard, wrong, "", what, value_of(wrong), value_of(right));
    };
    blame_dissenters(ballots, record, guard, what, tell, alarms);
  };
  compare(Guard::memory, "the digest of the weights", [](const RankRecord& r) { return r.after_compute.weights; });
  compare(Guard::update, "the new state", [](const RankRecord& r) { return r.after_update.state; });
  return alarms;
}

bool began_from(const RankRecord& rank, Digest state) {
  return rank.after_compute.state == state && rank.after_compute.weights == rank.before.weights;
}

Digest agreed_state(const StepRecord& record, const Update& update, Digest previous) {
  const Int128 expected = total(record, &RankRecord::expected_checksum);
  // The ranks with the fewest marks against them decide.
  std::map<int, std::vector<Ballot>> by_marks;
  for (size_t i = 0; const RankRecord& rank : record.ranks) {
    const int marks = (rank.after_compute.state != previous ? 2 : 0) + (rank.received != expected ? 1 : 0);
    by_marks[marks].push_back({rank.rank, update.replicas[i++].state});
  }
  const std::vector<Ballot>& soundest = by_marks.begin()->second;
  return majority(soundest, 0).value_or(soundest.front().value);
}

std::vector<Finding> proven_faults(const StepRecord& record, const std::vector<Seat>& seats) {
  std::vector<Finding> findings;
  for (const auto& alarms : {check_attempt(record), check_update(record)}) {
    for (const Alarm& alarm : alarms) findings.push_back(to_finding(alarm, record.step, seats));
  }
  return findings;
}

}  // namespace lockstep
