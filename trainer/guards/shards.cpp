#include "trainer/guards/shards.h"

#include <algorithm>
#include <set>

#include "kernels/support/text.h"

#include "kernels/support/format.h"

namespace lockstep {
namespace {

constexpr size_t kMostLinks = 8;

std::string shown(Int128 checksum) { return hex(static_cast<uint64_t>(checksum)); }

/// The indices of the ranks that hold a shard.
std::vector<size_t> holders_of(const ShardedStep& step, int position) {
  std::vector<size_t> holders(step.seat(0).groups);
  for (size_t group = 0; group < holders.size(); ++group) holders[group] = group * step.shards + position;
  return holders;
}

void check_owners(const StepRecord& record, std::vector<Alarm>& alarms) {
  for (size_t i = 0; const ShardRecord& shard : record.sharded->ranks) {
    const int rank = record.ranks[i++].rank;
    if (shard.left == shard.arrived) continue;
    alarms.push_back({Guard::sender,
                      rank,
                      {},
                      fmt::format("its shard of the sum left with checksum {}, but the pieces in it add up to {}",
                                  shown(shard.left), shown(shard.arrived)),
                      {},
                      "reduce/all/send"});
  }
  for (const DamagedLink& link : record.sharded->damaged) {
    if (link.from != link.to) continue;
    alarms.push_back({Guard::receiver,
                      link.to,
                      {},
                      fmt::format("a piece of {} changed on its way from this device to itself",
                                  link.carried_gradients ? "a gradient" : "the weights")});
  }
}

/// A device that is convicted explains the damage on its links.
void check_links(const StepRecord& record, std::vector<Alarm>& alarms) {
  std::set<int> convicted;
  for (const Alarm& alarm : alarms) convicted.insert(alarm.rank.value());
  for (size_t told = 0; const auto& [from, to, carried_gradients] : record.sharded->damaged) {
    if (convicted.contains(from) || convicted.contains(to) || ++told > kMostLinks) continue;
    const bool was_read = from == DamagedLink::kCheckpoint;
    alarms.push_back({Guard::link,
                      {},
                      {},
                      was_read ? "the weights changed between the checkpoint and their use"
                               : fmt::format("a piece of {} did not reach the second as it left the first",
                                             carried_gradients ? "a gradient" : "the weights"),
                      {},
                      {},
                      was_read ? std::vector{to} : std::vector{from, to}});
  }
}

/// An alarm for the first holder that `differs` from the first of all.
template <class Differs>
std::optional<Alarm> find_dissent(const StepRecord& record, const std::vector<size_t>& holders, Guard guard,
                                  const char* evidence, const Differs& differs) {
  const auto other = std::ranges::find_if(holders, [&](size_t i) { return differs(holders.front(), i); });
  if (other == holders.end()) return std::nullopt;
  return Alarm{guard, {}, {}, evidence, {}, {}, {record.ranks[holders.front()].rank, record.ranks[*other].rank}};
}

void check_shard_of_sum(const StepRecord& record, int position, std::vector<Alarm>& alarms) {
  const std::vector<ShardRecord>& shards = record.sharded->ranks;
  const std::vector<size_t> holders = holders_of(*record.sharded, position);
  Int128 expected = 0;
  for (const size_t i : holders) {
    // After a wrong shard no checksum is known to be right.
    if (shards[i].left != shards[i].arrived) return;
    __builtin_add_overflow(expected, shards[i].left, &expected);
  }
  std::vector<int> passed, failed;
  for (const size_t i : holders) (shards[i].received == expected ? passed : failed).push_back(record.ranks[i].rank);
  if (failed.size() == 1) {
    alarms.push_back(
        {Guard::receiver,
         failed.front(),
         {},
         fmt::format("shard {} of the sum fails its checksum here alone: the fault is in this device or its own link",
                     position),
         passed,
         "reduce/all/receive"});
  } else if (!failed.empty()) {
    alarms.push_back({Guard::link,
                      {},
                      {},
                      fmt::format("shard {} of the sum left every holder right, but fails its checksum on {} of {}",
                                  position, failed.size(), holders.size())});
  } else if (const auto alarm = find_dissent(
                 record, holders, Guard::link, "their digests or norms of one shard of the sum differ",
                 [&](size_t a, size_t b) {
                   return shards[a].sum != shards[b].sum || shards[a].squares_left != shards[b].squares_left;
                 })) {
    alarms.push_back(*alarm);
  }
}

}  // namespace

void check_sharded_sum(const StepRecord& record, std::vector<Alarm>& alarms) {
  check_owners(record, alarms);
  check_links(record, alarms);
  for (int position = 0; position < record.sharded->shards; ++position) check_shard_of_sum(record, position, alarms);
  if (!alarms.empty()) return;
  if (!record.sharded->has_one_norm())
    alarms.push_back(
        {Guard::link, {}, {}, "the terms of the gradient norm did not reach every rank as they left their owners"});
  // Two faults can make up for each other in the totals by which damaged links are looked for.
  Int128 balance = 0;
  bool lacked_weights = false;
  for (size_t i = 0; i < record.ranks.size(); ++i) {
    __builtin_add_overflow(balance, record.ranks[i].sent, &balance);
    __builtin_sub_overflow(balance, record.sharded->ranks[i].arrived, &balance);
    lacked_weights |= !record.sharded->ranks[i].had_weights;
  }
  if (balance != 0 || lacked_weights)
    alarms.push_back({Guard::link, {}, {}, "the pieces that arrived do not add up to those that left"});
}

std::optional<Alarm> check_shard_holders(const StepRecord& record) {
  if (!record.sharded->has_one_norm()) return std::nullopt;
  const auto differs = [&](size_t a, size_t b) {
    const RankRecord &one = record.ranks[a], &other = record.ranks[b];
    return one.after_compute == other.after_compute && one.sum == other.sum && record.shards[a] != record.shards[b];
  };
  for (int position = 0; position < record.sharded->shards; ++position) {
    if (auto alarm = find_dissent(record, holders_of(*record.sharded, position), Guard::update,
                                  "their updates of one shard differ", differs))
      return alarm;
  }
  return std::nullopt;
}

std::vector<Replica> group_totals(const StepRecord& record) {
  const auto group_of = [&](size_t i) { return record.sharded ? record.sharded->seat(i).group : 0; };
  std::vector<Replica> by_group(record.shards.size()), totals(record.shards.size());
  for (size_t i = 0; i < totals.size(); ++i) by_group[group_of(i)] += record.shards[i];
  for (size_t i = 0; i < totals.size(); ++i) totals[i] = by_group[group_of(i)];
  return totals;
}

}  // namespace lockstep
