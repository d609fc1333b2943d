// All the tensors and ops of a training step. Making them allocates nothing.
#pragma once

#include "checkpoint/state/state.h"
#include "model/transformer.h"
#include "trainer/step/instruments.h"

namespace lockstep {

/// A range of the accumulator that is checked, summed and checked again while it is in cache.
struct Bucket {
  Tensor values;
  std::vector<Op> send;
  std::vector<Op> receive;
  /// How many of a microbatch's ops it takes to complete this range.
  size_t ready_after = 0;
};

/// Which of how many shards of the optimizer's state a rank holds.
struct Sharding {
  int shards = 1;
  int own = 0;

  bool operator==(const Sharding&) const = default;
};

/// What the update reads and writes for one span of the parameters. In fp32, `working` is `master`.
struct StateView {
  Span span;
  Tensor master, m, v, working, sum;

  /// The part of it that lies in `other`.
  StateView within(Span other) const;
  /// By the numbering of HostState.
  const Tensor& part(int64_t number) const { return number == 0 ? master : number == 1 ? m : v; }
};

struct StepOps {
  /// A GPU gets larger buckets by default.
  explicit StepOps(const Config& config, bool on_gpu = false, Sharding sharding = {});
  /// Every op, in the order of a step.
  std::vector<Op> all() const;

  bool is_sharded() const { return sharding.shards > 1; }
  int64_t row_bytes() const;
  Span shard(int number) const { return shard_span(layout.size(), shard_size, number); }
  std::vector<Op> update_of(const StateView& view) const;
  /// They fill the first rows of `digests`.
  std::vector<Op> digest_of(const StateView& view) const;

  Layout layout;
  int fraction_bits;
  Sharding sharding;
  int64_t shard_size;

  Buffers buffers;
  /// This rank's shard, which without sharding is all.
  StateView held;
  /// Its two rows are `held.m` and `held.v`.
  Tensor moments;
  ModelInputs inputs;
  Tensor accumulator, adam_scalars;
  /// The working weights, the accumulator and each block's squared sum, filled up to whole shards.
  Tensor padded_weights, padded_accumulator, padded_squares;
  /// Room for a piece of another rank's shard, to check its update.
  StateView guest;
  /// These and the tensors from here to `digests` are the ResultTable.
  Buffer* further_rows = nullptr;
  std::vector<Buffer*> microbatch_results;
  Tensor loss_sum;
  /// A Tally for each parameter, and for each bucket as it is sent and as it is received.
  Tensor gradient_tallies, sent_tallies, received_tallies;
  /// FP64: the squared norm of the fixed-point sum.
  Tensor sum_squares;
  /// With shards, of all the working weights.
  Tensor weights_digest;
  /// Of the master weights, m, v and, if they are a copy, the working weights.
  Tensor digests;

  std::vector<Op> memory;
  OpList microbatch;
  Instruments instruments;
  /// For a rank that has no microbatch to contribute.
  std::vector<Op> clear;
  /// In the order in which they become ready.
  std::vector<Bucket> buckets;
  /// After a reduce-scatter, in place of the buckets' `receive`. It fills the first of `received_tallies`.
  std::vector<Op> receive_shard;
  std::vector<Op> norm;
  std::vector<Op> update;
  std::vector<Op> digest;
  /// With shards: the gathered working weights, and their digest.
  std::vector<Op> gathered, digest_weights;
};

}  // namespace lockstep
