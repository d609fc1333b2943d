#include "triage/evidence/shards.h"

#include <bit>

namespace lockstep {

ShardComparison compare_shards(const StepRecord& recorded, const StepRecord& replayed,
                               const std::vector<Replica>& right) {
  ShardComparison comparison;
  for (size_t i = 0; i < recorded.shards.size(); ++i) {
    if (recorded.shards[i] != right.at(i)) comparison.differing.push_back(i);
  }
  const size_t count = comparison.differing.size();
  comparison.names_owners =
      std::bit_cast<uint64_t>(recorded.grad_norm) == std::bit_cast<uint64_t>(replayed.grad_norm) &&
      (count == 1 || 2 * count <= recorded.shards.size());
  return comparison;
}

}  // namespace lockstep
