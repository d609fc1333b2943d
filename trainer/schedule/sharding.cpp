#include "trainer/schedule/sharding.h"

namespace lockstep {

Sharding Sharding::among(int ranks, int member, int64_t shards) {
  shards = std::min<int64_t>(shards, ranks);
  return shards > 1 ? Sharding{static_cast<int>(shards), member, Of::everything, ranks} : Sharding();
}

ShardMap::ShardMap(const Layout& layout, int64_t shards, bool spreads) {
  const auto add = [&](Span span, int64_t owner) {
    if (span = overlap({0, layout.size()}, span); span.count > 0) segments_.push_back({span, static_cast<int>(owner)});
  };
  if (!spreads) {
    const int64_t size = shard_size_for(layout.size(), shards);
    for (int64_t owner = 0; owner < shards; ++owner) add({owner * size, size}, owner);
    return;
  }
  // Tensors are taken together until each owner can have a block. The blocks that are left over go round.
  int64_t first = 0, next_extra = 0;
  for (const Parameter& parameter : layout.parameters()) {
    const int64_t end = parameter.offset + parameter.size();
    const int64_t blocks = (end == layout.size() ? block_count(end) : end / kBlock) - first;
    if (blocks < shards && end < layout.size()) continue;
    for (int64_t owner = 0; owner < shards; ++owner) {
      const int64_t count = blocks / shards + ((owner - next_extra + shards) % shards < blocks % shards ? 1 : 0);
      add({first * kBlock, count * kBlock}, owner);
      first += count;
    }
    next_extra = (next_extra + blocks) % shards;
  }
}

std::vector<Segment> ShardMap::within(Span span) const {
  std::vector<Segment> some;
  auto segment = std::ranges::upper_bound(segments_, span.first, {}, [](const Segment& s) { return s.span.end(); });
  for (; segment != segments_.end() && segment->span.first < span.end() && span.count > 0; ++segment)
    some.push_back({overlap(segment->span, span), segment->owner});
  return some;
}

std::vector<Span> ShardMap::of(int owner) const {
  std::vector<Span> spans;
  for (const Segment& segment : segments_) {
    if (segment.owner == owner) spans.push_back(segment.span);
  }
  return spans;
}

}  // namespace lockstep
