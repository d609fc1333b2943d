// The binary search for faulty devices, as a pure function over "run this probe".
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kernels/numbers/digest.h"

namespace lockstep {

/// The devices numbered from `first` up to but not including `end`.
struct Pool {
  int first = 0;
  int end = 0;

  int size() const { return end - first; }
  bool contains(const Pool& other) const { return first <= other.first && other.end <= end; }
  bool holds(int device) const { return first <= device && device < end; }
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

/// One round: disjoint pools at the same time. It returns nothing once the time is up.
using Probe = std::function<std::vector<Outcome>(const std::vector<Pool>& pools)>;

struct Demand {
  /// The search repeats until it would have found, with this confidence, every device that spoils this share of its
  /// microbatches.
  double confidence = 0.99;
  double rate = 0.01;
  /// The work of one replay.
  int64_t steps = 1;
  int64_t microbatches = 1;
};

/// A node of the bisection tree.
struct Probed {
  int round = 0;
  Pool pool;
  bool passed = false;
  auto fields() { return std::tie(round, pool.first, pool.end, passed); }
};

struct SearchResult {
  /// What disjoint pools agree on.
  std::optional<Digest> truth;
  std::vector<int> culprits;
  std::vector<int> cleared;
  /// Pools whose sums fail again and again while their parts pass.
  std::vector<Pool> bad_links;
  /// Pools that failed, or could not be judged, and in which nobody was convicted.
  std::vector<Pool> unresolved;
  std::vector<Probed> tree;
  /// The rounds of halving, and those that followed them to meet the demand.
  int rounds = 0;
  int repeats = 0;
  /// The microbatches that each cleared device got right, at least.
  int64_t tries = 0;
  bool met_demand = false;
};

/// `recorded` is the ledger's trace. It can make the search look harder, and never decides.
SearchResult search_devices(int devices, const Probe& probe, std::optional<Digest> recorded, const Demand& demand);

}  // namespace lockstep
