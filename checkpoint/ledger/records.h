// What the ledger holds. The `fields` lists are the stored format: see docs/formats.md before changing one.
#pragma once

#include <string>
#include <vector>

#include "kernels/devices/device.h"
#include "kernels/numbers/digest.h"
#include "kernels/support/value.h"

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
  /// Of what each op put out, in the order of `LaunchRecord::ops`. Taken in hyper-checkpointing, and to
  /// locate an overflow: the list then ends with a 0 in the place of the first op that is out of range.
  std::vector<Digest> ops{};
  auto fields() { return std::tie(tokens, out_of_range, loss, norm, checksum, digest, tensors, ops); }
};

/// One number that stands for all of a result.
Digest fingerprint(const Result& result);

/// What devices must agree on. Being out of range is no agreement, so such a result has it only once it is located.
std::optional<Digest> bits_of(const Result& result);

/// One computation of a microbatch.
struct Execution {
  int32_t microbatch = 0;
  int32_t rank = 0;
  Result result;
  auto fields() { return std::tie(microbatch, rank, result); }
};

/// The digests of one rank's copy of the state, and of the working weights that it computes with.
struct Replica {
  Digest state = 0;
  Digest weights = 0;

  bool operator==(const Replica&) const = default;
  /// Digests are sums, so those of spans add up.
  Replica& operator+=(const Replica& other) { return *this = {state + other.state, weights + other.weights}; }
  Replica operator-(const Replica& other) const { return {state - other.state, weights - other.weights}; }
  auto fields() { return std::tie(state, weights); }
};

Digest digest_of(const Replica& replica);

struct RankRecord {
  int32_t rank = 0;
  /// As the last update left it, as it was found after computing, and after this step's update.
  Replica before, after_compute, after_update;
  /// Checksums: the total of its microbatches', of its accumulator as it left, and of the sum as it arrived.
  Int128 expected_checksum = 0, sent = 0, received = 0;
  /// The digest of the sum.
  Digest sum = 0;
  float compute_seconds = 0;
  float reduce_seconds = 0;
  auto fields() {
    return std::tie(rank, before, after_compute, after_update, expected_checksum, sent, received, sum, compute_seconds,
                    reduce_seconds);
  }
};

/// How an update was compared: between whole replicas, or, in shards, not at all, by a second rank, or without success.
enum class UpdateCheck : uint8_t { replicas, none, shards, failed };

/// What the ranks measured after a step's update. The fields are those of StepRecord.
struct Update {
  std::vector<Replica> replicas;
  UpdateCheck check = UpdateCheck::replicas;
  std::vector<Replica> shards{};
  auto fields() { return std::tie(replicas, check, shards); }
};

/// A rank's place under train.shard_ranks. The ranks that do not fill a last group join the others as guests, which
/// compute and hold no shard.
struct ShardSeat {
  /// Of the `index`th of so many ranks.
  ShardSeat(int64_t index, int64_t ranks, int64_t shards);

  int groups;
  int group;
  /// In its group, of `members`. From `shards` on it is a guest's.
  int position;
  int members;
};

/// What a rank measured of its own shard of a step's sum.
struct ShardRecord {
  /// Checksums: the total of the pieces that arrived, the shard as it left for the other groups, and as it came back.
  Int128 arrived = 0, left = 0, received = 0;
  /// Its digest then.
  Digest sum = 0;
  /// Checksums of the terms of the gradient norm: its own, and all as they reached it.
  Int128 squares_left = 0, squares_received = 0;
  /// Every weight that it computed with was as the step began with it.
  bool had_weights = true;
  auto fields() { return std::tie(arrived, left, received, sum, squares_left, squares_received, had_weights); }
};

/// Pieces of weights or of gradients that did not arrive as they left. The ends are ranks.
struct DamagedLink {
  static constexpr int32_t kCheckpoint = -1;

  int32_t from = 0, to = 0;
  bool carried_gradients = false;
  auto fields() { return std::tie(from, to, carried_gradients); }
};

/// What a step has besides when its weights are sharded.
struct ShardedStep {
  int32_t shards = 1;
  /// In the order of the step's ranks.
  std::vector<ShardRecord> ranks{};
  std::vector<DamagedLink> damaged{};

  ShardSeat seat(size_t index) const { return {static_cast<int64_t>(index), std::ssize(ranks), shards}; }
  /// Whether every rank took the gradient norm from the same terms, and those that their owners gave.
  bool has_one_norm() const;
  auto fields() { return std::tie(shards, ranks, damaged); }
};

struct Sampling {
  uint64_t seed = 0;
  /// 0 takes the likeliest token.
  double temperature = 1;
  /// 0 allows every token.
  int64_t top_k = 0;
  auto fields() { return std::tie(seed, temperature, top_k); }
};

/// What inference is asked. With the weights, all of it but `id` decides the answer.
struct Request {
  /// JSON.
  std::string id = "null";
  std::vector<int32_t> prompt{};
  /// The most tokens of the answer. It also ends with any of `stops`.
  int64_t length = 0;
  std::vector<int32_t> stops{};
  Sampling sampling{};
  /// If not 0, only the tokens below this are drawn.
  int64_t vocab = 0;
  /// The number of its first token in a longer sample.
  int64_t first_index = 0;
  auto fields() { return std::tie(id, prompt, length, stops, sampling, vocab, first_index); }
};

/// In inference a step is the answers that were given out together, and each is a microbatch. Its Result has in
/// `tensors` the digest of each position's logits, and in `checksum` a hash of `ops`.
struct Answered {
  Request request;
  std::vector<int32_t> tokens{};
  bool has_op_digests = true;
  auto fields() { return std::tie(request, tokens, has_op_digests); }
};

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
  /// With shards, what each rank's shard adds to the new state's digests. A rank's own record then gives the
  /// whole state as its shard, and those that it checked, would make it.
  std::vector<Replica> shards;
  /// A rank's `sent` is then the total of its gradients' pieces, and `received` and `sum` are of its group's shards.
  Trailing<ShardedStep> sharded{};
  /// In inference, one for each microbatch.
  Trailing<std::vector<Answered>> answers{};

  const RankRecord& of_rank(int rank) const;
  int64_t shard_count() const { return sharded ? sharded->shards : std::ssize(shards); }
  /// Whether all that a rank computed came from working weights with this digest.
  bool computed_from(int rank, Digest weights) const;
  /// Whether every exact check passed, and two ranks got the same bits for every microbatch and for the new state.
  /// Of a skipped step, they need only have located one overflow alike.
  bool is_verified() const;
  auto fields() {
    return std::tie(step, state, chain, committed, skipped, loss, grad_norm, learning_rate, loss_scale, microbatches,
                    rechecks, ranks, update_check, shards, sharded, answers);
  }
};

/// The record of a committed step, which led to `state` from the one whose chain hash is `previous`.
StepRecord completed(StepRecord attempt, const Update& update, Digest state, Digest previous);

Digest first_chain(int64_t step, Digest state);
Digest next_chain(Digest previous, const StepRecord& record);

/// A step that the ledger holds, with the seats of the launch that computed it.
struct RecordedStep {
  StepRecord record;
  std::vector<Seat> seats;
  auto fields() { return std::tie(record, seats); }
};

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
  /// How far the parent was verified when this run was started from it.
  int64_t verified_step() const;
  auto fields() { return std::tie(numerics_version, step, state, tensors, lineage); }
};

struct LaunchRecord {
  static constexpr const char* kJobBackend = "pytorch";
  static constexpr const char* kInferenceBackend = "inference on ";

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
  /// Of a user's PyTorch job. Its `setup` is then no config, and its `arguments` are the script's.
  bool is_job() const { return backend == kJobBackend; }
  bool is_inference() const { return backend.starts_with(kInferenceBackend); }
  auto fields() { return std::tie(unix_time, version, replay_class, backend, drill, seats, setup, arguments, ops); }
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
  auto fields() { return std::tie(kind, step); }
};

/// Something that happened at a step. An anomaly is an alarm that was dismissed. A retraction says that two
/// devices were wrong at once, and may have agreed before, so that no step up to this one counts as checked.
struct Note {
  /// `unknown` is any that a later version has added.
  enum class Kind : uint8_t { incident, anomaly, validation, retraction, unknown };

  int64_t step = 0;
  Kind kind = Kind::unknown;
  Value facts = Value::map();

  /// Empty for an incident that names no device.
  std::string device() const { return text_or_empty(facts["device"]); }
};

/// A note as it is stored and sent.
struct StoredNote {
  int64_t step = 0;
  std::string kind;
  std::string json;
  auto fields() { return std::tie(step, kind, json); }
};

StoredNote stored(const Note& note);
/// Fails as `damaged` if it is malformed.
Note read_note(const StoredNote& stored);

}  // namespace lockstep
