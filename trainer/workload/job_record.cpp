#include "trainer/workload/job_record.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "kernels/support/hash.h"
#include "trainer/workload/vote.h"

namespace lockstep {
namespace {

/// Python gives a digest as a signed number, and a float as its bits.
Digest digest_in(const Value& value) { return static_cast<Digest>(value.integer()); }
float float_in(const Value& bits) { return std::bit_cast<float>(static_cast<int32_t>(bits.integer())); }

Result result_in(const Value& measured) {
  Result result;
  result.tokens = digest_in(measured["batch"]);
  result.loss = float_in(measured["loss_bits"]);
  result.norm = std::numeric_limits<double>::quiet_NaN();
  for (const Value& gradient : measured["gradients"].items())
    result.digest += result.tensors.emplace_back(digest_in(gradient));
  const std::string& kinds = measured["kinds"].text();
  std::vector<Digest> own;
  for (const Value& event : measured["events"].items()) {
    const auto kind = static_cast<Event>(kinds.at(result.ops.size()));
    result.ops.push_back(digest_in(event));
    if (kind != Event::sent && kind != Event::received) own.push_back(result.ops.back());
  }
  result.checksum = hash_bytes(pack(own));
  return result;
}

}  // namespace

JobState JobState::of(const std::vector<Value>& replicas, bool is_sharded) {
  JobState state{{}, is_sharded};
  for (const Value& replica : replicas)
    state.ranks.push_back({digest_in(replica.items().at(0)), digest_in(replica.items().at(1))});
  return state;
}

JobState JobState::after(const StepRecord& record) {
  if (!record.shards.empty()) return {record.shards, true};
  JobState state;
  std::ranges::transform(record.ranks, std::back_inserter(state.ranks), &RankRecord::after_update);
  return state;
}

Digest JobState::digest() const {
  if (is_sharded) return hash_bytes(pack(ranks));
  std::vector<Ballot> ballots;
  ballots.reserve(ranks.size());
  for (const Replica& replica : ranks) ballots.push_back({narrow<int>(ballots.size()), replica.state});
  return majority(ballots, 0).value_or(ranks.front().state);
}

bool JobState::is_everywhere(Digest state) const {
  return is_sharded ? digest() == state : std::ranges::count(ranks, state, &Replica::state) == std::ssize(ranks);
}

StepRecord job_step(int64_t step, const std::vector<Value>& measured, const JobState& before, Digest previous_chain) {
  StepRecord record;
  record.step = step;
  record.grad_norm = std::numeric_limits<double>::quiet_NaN();
  record.learning_rate = float_in(measured.front()["rate_bits"]);
  const Digest began = before.digest();
  JobState after{{}, before.is_sharded};
  for (int rank = 0; const Value& own : measured) {
    record.microbatches.push_back({rank, rank, result_in(own)});
    record.loss += record.microbatches.back().result.loss / static_cast<double>(measured.size());
    const Digest weights = digest_in(own["weights"]);
    after.ranks.push_back({weights + digest_in(own["optimizer"]), weights});
    record.ranks.push_back({.rank = rank,
                            .before = {began, before.ranks.at(rank).weights},
                            .after_compute = {began, digest_in(own["used"])},
                            .after_update = {},
                            .expected_checksum = digest_in(own["added_again"]),
                            .sent = digest_in(own["added"]),
                            .received = digest_in(own["balance"]),
                            .sum = digest_in(own["shared"])});
    ++rank;
  }
  const Digest state = after.digest();
  Update update{after.ranks};
  if (after.is_sharded) {
    update = {after.ranks, UpdateCheck::none, after.ranks};
    for (Replica& replica : update.replicas) replica.state = state;
  }
  return completed(std::move(record), update, state, previous_chain);
}

bool same_work(const StepRecord& a, const StepRecord& b) {
  // The events include the weights and the optimizer's state.
  const auto work = [](const Execution& e) { return std::pair(e.result.tokens, e.result.checksum); };
  return std::ranges::equal(a.microbatches, b.microbatches, {}, work, work);
}

std::vector<Departure> departures(const StepRecord& known, const std::vector<std::string>& kinds,
                                  const StepRecord& other) {
  std::vector<Departure> all;
  for (int rank = 0; rank < std::ssize(known.ranks); ++rank) {
    const std::string& kind_of = kinds.at(rank);
    // Weights that changed in memory spoil what is computed before they are measured.
    if (const Digest used = other.ranks.at(rank).after_compute.weights;
        used != known.ranks[rank].after_compute.weights) {
      all.push_back({rank, kind_of.find(static_cast<char>(Event::memory)), Site::memory, used});
      continue;
    }
    const std::vector<Digest>&ours = known.microbatches[rank].result.ops, &theirs = other.microbatches[rank].result.ops;
    auto [own, their] = std::ranges::mismatch(ours, theirs);
    while (own != ours.end() && their != theirs.end() &&
           static_cast<Event>(kind_of.at(own - ours.begin())) == Event::noise)
      std::tie(own, their) = std::mismatch(own + 1, ours.end(), their + 1, theirs.end());
    if (own == ours.end() && their == theirs.end()) continue;
    const size_t event = std::min<size_t>(own - ours.begin(), ours.size() - 1);
    const auto kind = static_cast<Event>(kind_of.at(event));
    if (kind == Event::received) continue;
    const Site site = kind == Event::memory ? Site::memory : kind == Event::update ? Site::update : Site::compute;
    all.push_back({rank, event, site, their != theirs.end() ? std::optional(*their) : std::nullopt});
  }
  return all;
}

}  // namespace lockstep
