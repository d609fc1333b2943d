// All the tensors and ops of a training step. Making them allocates nothing.
#pragma once

#include "model/transformer.h"
#include "trainer/instruments.h"

namespace lockstep {

/// A range of the accumulator that is checked, summed and checked again while it is in cache.
struct Bucket {
  Tensor values;
  std::vector<Op> send;
  std::vector<Op> receive;
  /// How many of a microbatch's ops it takes to complete this range.
  size_t ready_after = 0;
};

struct StepOps {
  /// A GPU gets larger buckets by default.
  explicit StepOps(const Config& config, bool on_gpu = false);
  /// Every op, in the order of a step.
  std::vector<Op> all() const;

  Layout layout;
  int fraction_bits;

  Buffers buffers;
  /// Three rows: the master weights, m and v.
  Tensor state;
  ModelInputs inputs;
  Tensor accumulator;
  Tensor loss_sum;
  /// A Tally for each parameter, and for each bucket as it is sent and as it is received.
  Tensor gradient_tallies, sent_tallies, received_tallies;
  /// FP64: the squared norm of the fixed-point sum.
  Tensor sum_squares;
  Tensor adam_scalars;
  /// Of the master weights, the moments and, if they are a copy, the working weights.
  Tensor digests;

  std::vector<Op> memory;
  OpList microbatch;
  Instruments instruments;
  /// For a rank that has no microbatch to contribute.
  std::vector<Op> clear;
  /// In the order in which they become ready.
  std::vector<Bucket> buckets;
  std::vector<Op> norm;
  std::vector<Op> update;
  std::vector<Op> digest;
};

}  // namespace lockstep
