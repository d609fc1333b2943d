// All the tensors and ops of a training step. Making them allocates nothing.
#pragma once

#include "model/transformer.h"
#include "trainer/schedule/moves.h"
#include "trainer/schedule/sharding.h"

namespace lockstep {

/// A range of the accumulator that is checked, summed and checked again while it is in cache.
struct Bucket {
  Tensor values;
  std::vector<Op> send;
  std::vector<Op> receive;
  /// How many of a microbatch's ops it takes to complete this range.
  size_t ready_after = 0;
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
  bool is_streamed() const { return sharding.of == Sharding::Of::streamed; }
  int64_t row_bytes() const;
  /// Of a span that lies in one of `pieces`.
  StateView view_of(Span span) const;
  /// What this rank holds of any span.
  std::vector<StateView> views_within(Span span) const;
  /// For each block of the sum, its squares added up.
  Tensor squares_of(Span span) const {
    return padded_squares.column_range(span.first / kBlock, block_count(span.count));
  }
  std::vector<Op> update_of(const StateView& view) const;
  /// They fill the first rows of `digests`.
  std::vector<Op> digest_of(const std::vector<StateView>& views) const;
  /// The rows for one view: of the master weights, m, v and, if they are a copy, the working weights.
  int64_t digests_each() const { return inputs.weights.type != Type::fp32 ? 4 : 3; }

  Layout layout;
  int fraction_bits;
  Sharding sharding;
  ShardMap map;

  Buffers buffers;
  /// This rank's shard, which without sharding is all. If it has several spans, they lie here one after another.
  StateView held;
  /// Each of those spans.
  std::vector<StateView> pieces;
  /// Its two rows are `held.m` and `held.v`.
  Tensor moments;
  /// If the weights are gathered, their buffer only stands for them, and has no memory.
  ModelInputs inputs;
  std::unique_ptr<Buffer> absent_weights;
  Tensor accumulator, adam_scalars;
  /// The MicrobatchScalars with which gathered weights' owners add the pieces of gradients.
  Tensor arrival_scalars;
  /// The working weights, the accumulator and each block's squared sum, filled up to whole shards.
  Tensor padded_weights, padded_accumulator, padded_squares;
  /// Room for a piece of another rank's shard, to check its update.
  StateView guest;
  /// These and the tensors from here to `digests` are the ResultTable.
  Buffer* further_rows = nullptr;
  std::vector<Buffer*> microbatch_results;
  Tensor loss_sum;
  /// A Tally for each parameter, and for each bucket as it is sent and as it is received. With gathered weights each
  /// piece is a bucket, and two more are of the squares: this rank's own, and all.
  Tensor gradient_tallies, sent_tallies, received_tallies, squares_tallies;
  /// FP64: the squared norm of the fixed-point sum.
  Tensor sum_squares;
  /// With shards, of all the working weights.
  Tensor weights_digest;
  Tensor digests;

  std::vector<Op> memory;
  OpList microbatch;
  Instruments instruments;
  Moves moves;
  /// For a rank that has no microbatch to contribute, or that adds the pieces of others.
  std::vector<Op> clear;
  /// In the order in which they become ready.
  std::vector<Bucket> buckets;
  /// After a reduce-scatter, in place of the buckets' `receive`. It fills the first of `received_tallies`.
  std::vector<Op> receive_shard;
  /// With gathered weights: before and after the ranks join their parts of the squares.
  std::vector<Op> own_squares, all_squares;
  std::vector<Op> norm;
  std::vector<Op> update;
  std::vector<Op> digest;
  /// With shards: the gathered working weights, and their digest.
  std::vector<Op> gathered, digest_weights;
};

}  // namespace lockstep
