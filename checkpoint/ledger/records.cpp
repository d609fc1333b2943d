#include "checkpoint/ledger/records.h"

#include <algorithm>
#include <functional>

#include "kernels/support/hash.h"

namespace lockstep {
namespace {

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
    return r.found == r.left && r.left == ranks.front().left && r.updated.state == state;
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

Digest first_chain(int64_t step, Digest state) { return hash_bytes(pack(step, state)); }

Digest next_chain(Digest previous, const StepRecord& record) {
  Packer packer;
  packer(previous, record.step, record.state);
  for (const Execution& execution : record.microbatches) packer(fingerprint(execution.result));
  return hash_bytes(packer.take());
}

}  // namespace lockstep
