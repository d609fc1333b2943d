// The binary search for faulty devices, as a pure function over "run this probe".
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kernels/math/digest.h"

namespace lockstep {

/// The devices numbered from `first` up to but not including `end`.
struct Pool {
  int first = 0;
  int end = 0;

  int size() const { return end - first; }
  bool contains(const Pool& other) const { return first <= other.first && other.end <= end; }
  bool operator==(const Pool&) const = default;
  bool operator<(const Pool& other) const { return first != other.first ? first < other.first : end < other.end; }
};

enum class Failure : uint8_t {
  none,
  /// All that was computed and sent passed its checks, and the sum that arrived did not.
  sum,
  /// Another of the pool's own exact checks failed.
  own_checks,
};

/// What came of one pool replaying the range as a job of its own.
struct Outcome {
  Digest trace = 0;
  Failure failure = Failure::none;
};

/// One round: disjoint pools at the same time.
using Probe = std::function<std::vector<Outcome>(const std::vector<Pool>& pools)>;

struct SearchResult {
  /// What disjoint pools agree on.
  std::optional<Digest> truth;
  std::vector<int> culprits;
  std::vector<int> cleared;
  /// Pools whose sums fail again and again while their halves pass.
  std::vector<Pool> bad_links;
  /// Pools that failed, or could not be judged, and in which nobody was convicted.
  std::vector<Pool> unresolved;
  int rounds = 0;
};

/// `recorded` is the ledger's trace. It can make the search look harder, and never decides.
SearchResult search_devices(int devices, const Probe& probe, std::optional<Digest> recorded);

}  // namespace lockstep
