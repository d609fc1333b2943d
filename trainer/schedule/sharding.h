// How a state is spread over ranks.
#pragma once

#include "checkpoint/ledger/records.h"
#include "checkpoint/state/state.h"
#include "model/architecture.h"

namespace lockstep {

struct Sharding {
  enum class Of : uint8_t {
    /// The master weights and the moments. One shard of those is no sharding.
    optimizer,
    /// The working weights and the sum too.
    everything,
    /// Nothing is held, and the weights are read from a checkpoint as they are needed.
    streamed,
  };

  int shards = 1;
  /// This rank is that one of so many.
  int member = 0;
  Of of = Of::optimizer;
  int ranks = shards;

  /// Of everything, unless that leaves one shard. Fewer ranks than `shards` have one each.
  static Sharding among(int ranks, int member, int64_t shards);
  static Sharding streamed() { return {1, 0, Of::streamed}; }
  /// Whether a layer's weights are there only while it is computed.
  bool gathers() const { return of != Of::optimizer; }
  ShardSeat seat() const { return {member, ranks, shards}; }
  bool operator==(const Sharding&) const = default;
};

struct Segment {
  Span span;
  /// A position in the group.
  int owner = 0;
};

/// Who owns which whole blocks of the flat parameter space. A ledger has digests of shards, so this never changes.
class ShardMap {
 public:
  /// Each shard is one span, or with `spreads` has a span of every large tensor.
  ShardMap(const Layout& layout, int64_t shards, bool spreads);

  /// Both are in order, and have no empty span.
  std::vector<Segment> within(Span span) const;
  std::vector<Span> of(int owner) const;

 private:
  std::vector<Segment> segments_;
};

}  // namespace lockstep
