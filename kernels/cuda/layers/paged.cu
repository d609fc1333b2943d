// The ops of decoding. Each kernel reads the page table itself, so that one launch serves sequences of any lengths.
#include "kernels/cuda/launch/mma.cuh"
#include "kernels/numbers/digest.h"

namespace lockstep::gpu {

/// A query is one head of one row, and has a row of `scores`.
struct PagedQueries {
  View out, q, k, v, positions, sequences, pages, scores, inverses, shrinks;
  Divisor heads, group, page_size;
  int head_size, key_block;
  float scale;

  LOCKSTEP_DEVICE int seen(uint32_t query) const { return at<int32_t>(positions, heads.quotient(query)) + 1; }
  LOCKSTEP_DEVICE float own(uint32_t query, int feature) const {
    return load(q, heads.quotient(query), heads.remainder(query) * head_size + feature);
  }
  LOCKSTEP_DEVICE float cached(const View& cache, uint32_t query, int key, int feature) const {
    const int64_t page = at<int32_t>(pages, at<int32_t>(sequences, heads.quotient(query)), page_size.quotient(key));
    return load(cache, page * page_size.value() + page_size.remainder(key),
                group.quotient(heads.remainder(query)) * head_size + feature);
  }
  LOCKSTEP_DEVICE void finish(uint32_t query, int feature, float sum) const {
    store(out, heads.quotient(query), heads.remainder(query) * head_size + feature, sum * at<float>(inverses, query));
  }
};

void attend_to_pages(const PagedQueries& all, const Queue& queue) {
  for_rows(all.scores.rows, queue, [=] __device__(uint32_t query) {
    const int seen = all.seen(query);
    float largest = -kInfinity;
    for (int key = lane_index(); key < seen; key += kWarp) {
      float chain = 0;
      for (int f = 0; f < all.head_size; ++f) chain = fma(all.own(query, f), all.cached(all.k, query, key, f), chain);
      largest = maximum(largest, at<float>(all.scores, query, key) = (chain + 0.F) * all.scale);
    }
    largest = largest_of_lanes(largest) + 0.F;
    const float sum = row_sum<float>(seen, [&](int64_t key) {
      float& score = at<float>(all.scores, query, key);
      return score = exp(score - largest);
    });
    if (lane_index() == 0) at<float>(all.inverses, query) = 1 / sum;
  });
  for_elements(all.scores.rows, all.head_size, queue, [=] __device__(int64_t query, int64_t f) {
    float chain = 0;
    for (int key = 0, seen = all.seen(query); key < seen; ++key)
      chain = fma(at<float>(all.scores, query, key), all.cached(all.v, query, key, f), chain);
    all.finish(query, f, chain + 0.F);
  });
}

/// Carries eight chains of one row on, over k from `first` to `end`. `right(k)` is of this lane's column, lane / 4.
template <Type T, class Left, class Right>
LOCKSTEP_DEVICE void carry_row(Sums& sums, int first, int end, const Left& left, const Right& right) {
  LOCKSTEP_UNROLL_BY(1)
  for (; first < end; first += kFragment) {
    const auto pair = [&](const auto& value, int half) {
      const int k = first + half * kFragment / 2 + lane_index() % 4 * 2;
      return rounded_pair<T>(k < end ? value(k) : 0, k + 1 < end ? value(k + 1) : 0);
    };
    mma<T>(sums, {pair(left, 0), 0, pair(left, 1), 0}, {pair(right, 0), pair(right, 1), 0, 0}, 0);
  }
}

template <Type T>
void attend_to_pages_in_blocks(const PagedQueries& all, const Queue& queue) {
  for_rows(all.scores.rows, queue, [=] __device__(uint32_t query) {
    for (int first = 0, seen = all.seen(query); first < seen; first += kResultColumns) {
      const int key = least(first + lane_index() / 4, seen - 1);
      Sums sums = {};
      carry_row<T>(
          sums, 0, all.head_size, [&](int f) { return all.own(query, f); },
          [&](int f) { return all.cached(all.k, query, key, f); });
      LOCKSTEP_UNROLL
      for (int i = 0; i < 2; ++i) {
        if (lane_index() < 4 && first + result_column(i) < seen)
          at<float>(all.scores, query, first + result_column(i)) = sums[i];
      }
    }
  });
  // Only the first team of lanes has keys, but a shuffle takes the whole warp.
  for_rows(all.scores.rows, queue, [=] __device__(uint32_t query) {
    const int seen = all.seen(query);
    const bool takes_part = lane_index() < kKeyPartials;
    const float to_octaves = all.scale * kLog2E;
    float largest = -kInfinity, sum = 0;
    for (int first = 0; first < seen; first += all.key_block) {
      const int end = takes_part ? least(first + all.key_block, seen) : 0;
      const float before = largest;
      for (int key = first + lane_index(); key < end; key += kKeyPartials)
        largest = maximum(largest, at<float>(all.scores, query, key));
      largest = largest_of_lanes<kKeyPartials>(largest);
      const float shrink = softmax_weight(before, largest, to_octaves);
      if (lane_index() == 0) at<float>(all.shrinks, query, first / all.key_block) = shrink;
      sum *= shrink;
      for (int key = first + lane_index(); key < end; key += kKeyPartials) {
        float& score = at<float>(all.scores, query, key);
        sum += score = softmax_weight(score, largest, to_octaves);
      }
    }
    sum = add_lanes<kKeyPartials>(sum);
    if (lane_index() == 0) at<float>(all.inverses, query) = 1 / sum;
  });
  const Divisor strips(divide_up(all.head_size, kResultColumns));
  constexpr int kBlocksAtOnce = 4;  // Left to itself, ptxas spills.
  for_rows<kWarp, kBlocksAtOnce>(all.scores.rows * strips.value(), queue, [=] __device__(uint32_t task) {
    const uint32_t query = strips.quotient(task);
    const int first_feature = strips.remainder(task) * kResultColumns;
    const int feature = least(first_feature + lane_index() / 4, all.head_size - 1);
    Sums sums = {};
    for (int first = 0, seen = all.seen(query); first < seen; first += all.key_block) {
      LOCKSTEP_UNROLL
      for (int i = 0; i < 2; ++i) sums[i] *= at<float>(all.shrinks, query, first / all.key_block);
      carry_row<T>(
          sums, first, least(first + all.key_block, seen), [&](int key) { return at<float>(all.scores, query, key); },
          [&](int key) { return all.cached(all.v, query, key, feature); });
    }
    LOCKSTEP_UNROLL
    for (int i = 0; i < 2; ++i) {
      if (lane_index() < 4 && first_feature + result_column(i) < all.head_size)
        all.finish(query, first_feature + result_column(i), sums[i]);
    }
  });
}

void execute(const PagedAttention& op, Queue& queue) {
  const AttentionShape& shape = op.shape;
  const bool in_blocks = is_block_math(shape.math);
  const int64_t queries = op.q.rows * shape.heads, keys = op.pages.columns * op.page_size;
  const PagedQueries all{view_of(op.out),
                         view_of(op.q),
                         view_of(op.k),
                         view_of(op.v),
                         view_of(op.positions),
                         view_of(op.sequences),
                         view_of(op.pages),
                         queue.take_matrix(Type::fp32, queries, keys),
                         queue.take_matrix(Type::fp32, queries, 1),
                         in_blocks ? queue.take_matrix(Type::fp32, queries, divide_up(keys, shape.key_block)) : View(),
                         Divisor(shape.heads),
                         Divisor(shape.heads / shape.key_heads),
                         Divisor(op.page_size),
                         narrow<int>(shape.head_size),
                         narrow<int>(shape.key_block),
                         shape.scale};
  if (!in_blocks) return attend_to_pages(all, queue);
  (op.q.type == Type::bf16 ? attend_to_pages_in_blocks<Type::bf16> : attend_to_pages_in_blocks<Type::fp16>)(all, queue);
}

void execute(const Scatter& op, Queue& queue) {
  const View out = view_of(op.out), rows = view_of(op.rows), values = view_of(op.values);
  for_elements(values.rows, values.columns, queue,
               [=] __device__(int64_t r, int64_t c) { store(out, at<int32_t>(rows, r), c, load(values, r, c)); });
}

void execute(const RowDigests& op, Queue& queue) {
  const View out = view_of(op.out), values = view_of(op.values), positions = view_of(op.positions);
  for_rows(values.rows, queue, [=] __device__(uint32_t r) {
    const int64_t first = at<int32_t>(positions, r) * values.columns;
    Digest digest = 0;
    for (int c = lane_index(); c < values.columns; c += kWarp)
      digest += digest_term(first + c, canonical_bits(load(values, r, c)));
    digest = add_lanes(digest);
    if (lane_index() == 0) at<Digest>(out, r) = digest;
  });
}

}  // namespace lockstep::gpu
