// The ops over the flat parameter space. A warp tallies each block, and then one warp adds up the blocks.
#include "kernels/cuda/loops.cuh"
#include "kernels/math/digest.h"
#include "kernels/math/fixed_point.h"

namespace lockstep::gpu {

/// The parts of a tally that add up in any order.
struct Counts {
  Int128 checksum = 0;
  Digest digest = 0;
  int64_t out_of_range = 0;

  LOCKSTEP_DEVICE void operator+=(const Counts& other) {
    checksum += other.checksum;
    digest += other.digest;
    out_of_range += other.out_of_range;
  }
  LOCKSTEP_DEVICE Counts over_lanes() const {
    return {add_lanes(checksum), add_lanes(digest), add_lanes(out_of_range)};
  }
};

/// Writes a Tally, or with `digest_only` its first word. `squares` may be null.
void add_up(const Counts* counts, const double* squares, int64_t blocks, const View& out, bool digest_only,
            const Queue& queue) {
  for_rows(1, queue, [=] LOCKSTEP_DEVICE(int64_t) {
    Counts own;
    for (int64_t block = lane_index(); block < blocks; block += kWarp) own += counts[block];
    const Counts all = own.over_lanes();
    const double total =
        squares == nullptr ? 0 : row_sum<double>(blocks, [&](int64_t block) { return squares[block]; });
    if (lane_index() != 0) return;
    Tally tally{all.digest, 0, 0, canonical_double(total), all.out_of_range};
    tally.set_checksum(all.checksum);
    if (digest_only) {
      held_in<Digest>(out) = all.digest;
    } else {
      held_in<Tally>(out) = tally;
    }
  });
}

void execute(const Accumulate& op, Queue& queue) {
  const int64_t size = op.gradient.size(), first_index = op.first_index;
  const View gradient = view_of(op.gradient.reshaped(1, size)), accumulator = view_of(op.accumulator),
             scalars = view_of(op.scalars);
  const double unit = fixed_point_unit(op.fraction_bits);
  auto* counts = queue.scratch.take<Counts>(block_count(size));
  auto* squares = queue.scratch.take<double>(block_count(size));
  for_rows(block_count(size), queue, [=] LOCKSTEP_DEVICE(int64_t block) {
    const auto given = held_in<MicrobatchScalars>(scalars);
    Counts own;
    const double sum = block_sum<double>(block * kBlock, least((block + 1) * kBlock, size), [&](int64_t i) {
      const float x = load(gradient, 0, i) * given.unscale;
      const int64_t fixed = in_gradient_range(x) ? to_fixed_point(x, unit) : 0;
      own += {checksum_term(first_index + i, fixed), digest_term(first_index + i, canonical_bits(x)),
              in_gradient_range(x) ? 0 : 1};
      auto& held = at<int64_t>(accumulator, 0, i);
      if (given.contribution != Contribution::none)
        held = given.contribution == Contribution::first ? fixed : wrapping_add(held, fixed);
      return static_cast<double>(x) * x;
    });
    const Counts all = own.over_lanes();
    if (lane_index() != 0) return;
    counts[block] = all;
    squares[block] = sum;
  });
  add_up(counts, squares, block_count(size), view_of(op.tally), false, queue);
}

void execute(const CheckSum& op, Queue& queue) {
  const View values = view_of(op.values), squares = view_of(op.squares);
  const int64_t size = op.values.size(), first_index = op.first_index;
  auto* counts = queue.scratch.take<Counts>(block_count(size));
  for_rows(block_count(size), queue, [=] LOCKSTEP_DEVICE(int64_t block) {
    Counts own;
    const double sum = block_sum<double>(block * kBlock, least((block + 1) * kBlock, size), [&](int64_t i) {
      const int64_t value = at<int64_t>(values, 0, i);
      own += {checksum_term(first_index + i, value), squares ? digest_term(first_index + i, value) : 0, 0};
      return static_cast<double>(value) * static_cast<double>(value);
    });
    const Counts all = own.over_lanes();
    if (lane_index() != 0) return;
    counts[block] = all;
    if (squares) at<double>(squares, 0, block) = sum;
  });
  add_up(counts, nullptr, block_count(size), view_of(op.tally), false, queue);
}

void execute(const TakeDigest& op, Queue& queue) {
  const int64_t size = op.values.size(), first_index = op.first_index;
  const View values = view_of(op.values.is_dense() ? op.values.reshaped(1, size) : op.values);
  auto* counts = queue.scratch.take<Counts>(block_count(size));
  for_rows(block_count(size), queue, [=] LOCKSTEP_DEVICE(int64_t block) {
    const auto digest = block_sum<Digest>(block * kBlock, least((block + 1) * kBlock, size), [&](int64_t i) {
      const int64_t row = values.rows == 1 ? 0 : i / values.columns;
      return digest_term(first_index + i, canonical_bits(load(values, row, i - row * values.columns)));
    });
    if (lane_index() == 0) counts[block] = {0, digest, 0};
  });
  add_up(counts, nullptr, block_count(size), view_of(op.out), true, queue);
}

void execute(const Total& op, Queue& queue) {
  const View out = view_of(op.out), terms = view_of(op.terms);
  for_rows(1, queue, [=] LOCKSTEP_DEVICE(int64_t) {
    const auto total = row_sum<double>(terms.columns, [&](int64_t i) { return at<double>(terms, 0, i); });
    if (lane_index() == 0) at<double>(out) = total;
  });
}

void execute(const RowMoments& op, Queue& queue) {
  const View out = view_of(op.out), x = view_of(op.x), weights = view_of(op.weights);
  // Sum `which` of a row has this term at `column`.
  const auto term = [=] LOCKSTEP_DEVICE(int64_t row, int64_t column, int64_t which) {
    const double value = load(x, row, column);
    return value * (which == 1 ? value : weights ? at<double>(weights, column) : 1);
  };
  if (x.column_stride == 1) {
    for_rows(2 * x.rows, queue, [=] LOCKSTEP_DEVICE(int64_t i) {
      const auto sum = block_sum<double>(0, x.columns, [&](int64_t column) { return term(i / 2, column, i % 2); });
      if (lane_index() == 0) at<double>(out, i / 2, i % 2) = canonical_double(sum);
    });
    return;
  }
  for_elements(2, x.rows, queue, [=] LOCKSTEP_DEVICE(int64_t which, int64_t row) {
    double sum = 0;
    for (int64_t column = 0; column < x.columns; ++column) sum += term(row, column, which);
    at<double>(out, row, which) = canonical_double(sum);
  });
}

void execute(const AdamW& op, Queue& queue) {
  const View weights = view_of(op.weights), m = view_of(op.m), v = view_of(op.v), sum = view_of(op.sum),
             scalars = view_of(op.scalars);
  const int64_t decayed = op.decayed;
  for_elements(1, weights.columns, queue, [=] LOCKSTEP_DEVICE(int64_t, int64_t i) {
    const auto given = held_in<AdamScalars>(scalars);
    const auto gradient = static_cast<float>(static_cast<double>(at<int64_t>(sum, 0, i)) * given.gradient_factor);
    adamw(given, i < decayed ? given.decay : 1.F, gradient, at<float>(weights, 0, i), at<float>(m, 0, i),
          at<float>(v, 0, i));
  });
}

}  // namespace lockstep::gpu
