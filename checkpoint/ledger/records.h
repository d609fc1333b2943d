// What the ledger holds. The `fields` lists are the stored format: see docs/formats.md before changing one.
#pragma once

#include <string>
#include <vector>

#include "kernels/devices/device.h"
#include "kernels/numbers/digest.h"

namespace lockstep {

/// What a microbatch came to. Any healthy device gets the same.
struct Result {
  Digest tokens = 0;
  /// If set, everything below is zero: machines need not agree on what follows a NaN.
  bool out_of_range = false;
  float loss = 0;
  double norm = 0;
  Int128 checksum = 0;
  Digest digest = 0;
  /// Of each gradient tensor; they add up to `digest`. Left out of the ledger if ledger.tensors is off.
  std::vector<Digest> tensors;
  /// Of what each op put out, in the order of `LaunchRecord::ops`. Taken only in hyper-checkpointing.
  std::vector<Digest> ops{};
};

/// One number that stands for all of a result.
Digest fingerprint(const Result& result);

/// One computation of a microbatch.
struct Execution {
  int32_t microbatch = 0;
  int32_t rank = 0;
  Result result;
};

/// The digests of one rank's copy of the state, and of the working weights that it computes with.
struct Replica {
  Digest state = 0;
  Digest weights = 0;

  bool operator==(const Replica&) const = default;
  /// Digests are sums, so those of spans add up.
  Replica& operator+=(const Replica& other) { return *this = {state + other.state, weights + other.weights}; }
  Replica operator-(const Replica& other) const { return {state - other.state, weights - other.weights}; }
};

Digest digest_of(const Replica& replica);

struct RankRecord {
  int32_t rank = 0;
  /// As the last update left it, as it was found after computing, and after this step's update.
  Replica left, found, updated;
  /// Checksums: the total of its microbatches', of its accumulator as it left, and of the sum as it arrived.
  Int128 owed = 0, sent = 0, received = 0;
  /// The digest of the sum.
  Digest sum = 0;
  float compute_seconds = 0;
  float reduce_seconds = 0;
};

/// How an update was compared: between whole replicas, or, in shards, not at all, by a second rank, or without success.
enum class UpdateCheck : uint8_t { replicas, none, shards, failed };

struct StepRecord {
  int64_t step = 0;
  /// The state that most sound replicas reached.
  Digest state = 0;
  /// A hash of everything that the recipe decides, up to and including this step.
  Digest chain = 0;
  /// False for an attempt that was stopped before its update.
  bool committed = false;
  /// A microbatch was out of range, so nothing was applied.
  bool skipped = false;
  double loss = 0;
  double grad_norm = 0;
  double learning_rate = 0;
  float loss_scale = 1;
  /// Those that were summed, in order.
  std::vector<Execution> microbatches;
  /// Those that were computed only to be compared.
  std::vector<Execution> rechecks;
  /// In ascending rank.
  std::vector<RankRecord> ranks;
  UpdateCheck update_check = UpdateCheck::replicas;
  /// With optimizer.shard, what each rank's shard adds to the new state's digests. A rank's own record then gives the
  /// whole state as its shard, and those that it checked, would make it.
  std::vector<Replica> shards;

  const RankRecord& of_rank(int rank) const;
  /// Whether two ranks that began alike got the same bits, for every microbatch and for the new state.
  bool is_verified() const;
};

Digest first_chain(int64_t step, Digest state);
Digest next_chain(Digest previous, const StepRecord& record);

/// Where a run begins.
struct Origin {
  int32_t numerics_version = 0;
  /// 0, unless the run was started from another's checkpoint.
  int64_t step = 0;
  Digest state = 0;
  /// The names of the gradient tensors, in the order of `Result::tensors`.
  std::vector<std::string> tensors;
  /// JSON: the checkpoints that this run descends from, oldest first.
  std::string lineage = "[]";

  bool has_parent() const { return lineage != "[]"; }
};

struct LaunchRecord {
  int64_t unix_time = 0;
  std::string version;
  std::string replay_class;
  std::string backend;
  /// Faults were being injected.
  bool drill = false;
  /// Those that took part.
  std::vector<Seat> seats;
  /// JSON: every key of the config, and the content of its files.
  std::string setup;
  /// The config file and its overrides as they were typed, for suggesting commands.
  std::vector<std::string> arguments;
  /// The addresses of a microbatch's ops.
  std::vector<std::string> ops{};

  const Seat& seat(int rank) const;
};

/// What is known about the live branch's steps beyond their own records.
struct AuditMark {
  enum class Kind : uint8_t {
    /// A compute fault was confirmed, so every step up to `step` needs an audit.
    owed,
    /// `step` came out the same in a replay, in which no suspect checked its own work.
    audited,
    /// And no other device did.
    verified,
  };
  Kind kind = Kind::owed;
  int64_t step = 0;
};

/// Something that happened at a step: an incident, an alarm that was dismissed, a quarantine or a validation.
struct Note {
  int64_t step = 0;
  std::string kind;
  std::string json;
};

template <class Archive>
void fields(Archive& archive, Result& r) {
  archive(r.tokens, r.out_of_range, r.loss, r.norm, r.checksum, r.digest, r.tensors, r.ops);
}
template <class Archive>
void fields(Archive& archive, Execution& e) {
  archive(e.microbatch, e.rank, e.result);
}
template <class Archive>
void fields(Archive& archive, Replica& r) {
  archive(r.state, r.weights);
}
template <class Archive>
void fields(Archive& archive, RankRecord& r) {
  archive(r.rank, r.left, r.found, r.updated, r.owed, r.sent, r.received, r.sum, r.compute_seconds, r.reduce_seconds);
}
template <class Archive>
void fields(Archive& archive, StepRecord& s) {
  archive(s.step, s.state, s.chain, s.committed, s.skipped, s.loss, s.grad_norm, s.learning_rate, s.loss_scale,
          s.microbatches, s.rechecks, s.ranks, s.update_check, s.shards);
}
template <class Archive>
void fields(Archive& archive, Origin& o) {
  archive(o.numerics_version, o.step, o.state, o.tensors, o.lineage);
}
template <class Archive>
void fields(Archive& archive, LaunchRecord& l) {
  archive(l.unix_time, l.version, l.replay_class, l.backend, l.drill, l.seats, l.setup, l.arguments, l.ops);
}
template <class Archive>
void fields(Archive& archive, AuditMark& m) {
  archive(m.kind, m.step);
}
template <class Archive>
void fields(Archive& archive, Note& n) {
  archive(n.step, n.kind, n.json);
}

}  // namespace lockstep
