#include "checkpoint/ledger/records.h"

#include <algorithm>
#include <array>
#include <functional>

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

Digest digest_of(const Replica& replica) { return hash_bytes(pack(replica)); }

const RankRecord& StepRecord::of_rank(int rank) const { return with_rank(ranks, rank, &RankRecord::rank); }

bool StepRecord::is_verified() const {
  if (!committed || update_check == UpdateCheck::none || rechecks.size() < microbatches.size()) return false;
  const auto is_sound = [&](const RankRecord& r) {
    return r.after_compute == r.before && r.before == ranks.front().before && r.after_update.state == state;
  };
  if (ranks.size() < 2 || !std::ranges::all_of(ranks, is_sound)) return false;
  std::vector<bool> confirmed(microbatches.size());
  for (const Execution& again : rechecks) {
    const Execution& first = microbatches.at(again.microbatch);
    if (again.rank != first.rank && fingerprint(again.result) == fingerprint(first.result))
      confirmed[again.microbatch] = true;
  }
  return std::ranges::count(confirmed, false) == 0;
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
