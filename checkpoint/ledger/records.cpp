#include "checkpoint/ledger/records.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <set>

#include "kernels/support/hash.h"

namespace lockstep {
namespace {

constexpr std::array<std::string_view, 4> kNoteKinds = {"incident", "anomaly", "validation", "retraction"};

template <class Items, class Rank>
const auto& with_rank(const Items& items, int rank, Rank projection) {
  const auto found = std::ranges::lower_bound(items, rank, {}, projection);
  if (found == items.end() || std::invoke(projection, *found) != rank) {
    fail(Exit::damaged, "a record names rank {}, which took no part in its step", rank);
  }
  return *found;
}

}  // namespace

Digest fingerprint(const Result& r) {
  return hash_bytes(pack(r.tokens, r.out_of_range, r.loss, r.norm, r.checksum, r.digest));
}

std::optional<Digest> bits_of(const Result& r) {
  if (!r.out_of_range) return fingerprint(r);
  return !r.ops.empty() && r.ops.back() == 0 ? std::optional(hash_bytes(pack(r.ops), fingerprint(r))) : std::nullopt;
}

Digest digest_of(const Replica& replica) { return hash_bytes(pack(replica)); }

const RankRecord& StepRecord::of_rank(int rank) const { return with_rank(ranks, rank, &RankRecord::rank); }

ShardSeat::ShardSeat(int64_t index, int64_t ranks, int64_t shards) : groups(narrow<int>(ranks / shards)) {
  const int64_t guest = index - groups * shards;
  group = narrow<int>(guest < 0 ? index / shards : guest % groups);
  position = narrow<int>(guest < 0 ? index % shards : shards + guest / groups);
  members = narrow<int>(shards + (ranks % shards + groups - 1 - group) / groups);
}

bool ShardedStep::has_one_norm() const {
  Int128 total = 0;
  for (size_t i = 0; i < ranks.size(); ++i) {
    if (seat(i).group == 0) __builtin_add_overflow(total, ranks[i].squares_left, &total);
  }
  return std::ranges::all_of(ranks, [&](const ShardRecord& rank) { return rank.squares_received == total; });
}

bool StepRecord::computed_from(int rank, Digest weights) const {
  const RankRecord& own = of_rank(rank);
  return own.after_compute.weights == weights && (!sharded || sharded->ranks[&own - ranks.data()].had_weights);
}

bool StepRecord::is_verified() const {
  if (!committed || update_check == UpdateCheck::none || update_check == UpdateCheck::failed || rechecks.empty())
    return false;
  Int128 total = 0;
  for (const RankRecord& r : ranks) __builtin_add_overflow(total, r.expected_checksum, &total);
  const RankRecord& first = ranks.front();
  const auto is_sound = [&](const RankRecord& r) {
    return r.after_compute == r.before && r.before == first.before && r.sent == r.expected_checksum &&
           r.received == total && r.sum == first.sum && r.after_update == Replica{state, first.after_update.weights};
  };
  if (!std::ranges::all_of(ranks, is_sound) || (sharded && (!sharded->damaged.empty() || !sharded->has_one_norm())))
    return false;
  std::map<std::pair<int, Digest>, std::set<int>> holders;
  for (const auto* executions : {&microbatches, &rechecks}) {
    for (const Execution& e : *executions) {
      if (fingerprint(e.result) != fingerprint(microbatches.at(e.microbatch).result)) return false;
      const auto bits = e.result.out_of_range == skipped ? bits_of(e.result) : std::nullopt;
      if (bits) holders[{e.microbatch, *bits}].insert(e.rank);
    }
  }
  const auto confirmed = std::ranges::count_if(holders, [](const auto& entry) { return entry.second.size() > 1; });
  return skipped ? confirmed > 0 : confirmed == std::ssize(microbatches);
}

int64_t Origin::verified_step() const {
  try {
    const Value parents = parse_json(lineage, "a lineage");
    return parents.items().empty() ? 0 : std::clamp<int64_t>(parents.items().back()["verified"].integer(), 0, step);
  } catch (const Error&) {
    return 0;  // An earlier release did not say.
  }
}

const Seat& LaunchRecord::seat(int rank) const { return with_rank(seats, rank, &Seat::rank); }

StepRecord completed(StepRecord attempt, const Update& update, Digest state, Digest previous) {
  for (size_t i = 0; i < attempt.ranks.size(); ++i) attempt.ranks[i].after_update = update.replicas[i];
  attempt.committed = true;
  attempt.update_check = update.check;
  attempt.shards = update.shards;
  attempt.state = state;
  attempt.chain = next_chain(previous, attempt);
  return attempt;
}

StoredNote stored(const Note& note) {
  return {note.step, std::string(kNoteKinds.at(static_cast<size_t>(note.kind))), to_json(note.facts)};
}

Note read_note(const StoredNote& stored) {
  Note note{stored.step, static_cast<Note::Kind>(std::ranges::find(kNoteKinds, stored.kind) - kNoteKinds.begin())};
  try {
    if (note.kind != Note::Kind::unknown) note.facts = parse_json(stored.json, "its text");
    if (note.facts.kind() != Value::Kind::map) refuse("it is no JSON object");
    for (const char* key : {"device", "guard"}) text_or_empty(note.facts[key]);
    if (!note.facts["loss"].is_null()) note.facts["loss"].real();
  } catch (const Error& error) {
    fail(Exit::damaged, "a note on step {} is malformed: {}", note.step, error.what());
  }
  return note;
}

Digest first_chain(int64_t step, Digest state) { return hash_bytes(pack(step, state)); }

Digest next_chain(Digest previous, const StepRecord& record) {
  Packer packer;
  packer(previous, record.step, record.state);
  for (const Execution& execution : record.microbatches) packer(fingerprint(execution.result));
  return hash_bytes(packer.take());
}

}  // namespace lockstep
