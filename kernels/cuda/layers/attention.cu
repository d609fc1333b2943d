// Causal attention as batched products over blocks of queries, wherever the fused kernels do not serve. A block holds
// whole rows of scores, so memory grows with the context and not with its square.
#include "kernels/cuda/launch/loops.cuh"
#include "kernels/cuda/layers/attention.h"
#include "kernels/cuda/products/products.h"

namespace lockstep::gpu {

/// One block of the queries of one member of every key head's group. A batch is one key head of one sequence.
struct QueryBlock {
  AttentionShape shape;
  int64_t queries, member, first, count;

  constexpr int64_t group() const { return shape.heads / shape.key_heads; }
  constexpr int64_t batches() const { return shape.sequences * shape.key_heads; }
  /// The keys that its last query sees.
  constexpr int64_t end() const { return shape.first_position + first + count; }

  // Of row `row` of the block's scores, which has `count` rows for each batch.
  constexpr int64_t query(int64_t row) const { return first + row % count; }
  constexpr int64_t head(int64_t row) const { return row / count % shape.key_heads * group() + member; }
  constexpr int64_t token(int64_t row) const { return row / count / shape.key_heads * queries + query(row); }
  constexpr int64_t seen(int64_t row) const { return shape.first_position + query(row) + 1; }
  /// Its row among all heads' queries, in a packed operand and in the dropout mask.
  constexpr int64_t packed_row(int64_t row) const { return (row / count * group() + member) * queries + query(row); }
};

/// A matrix in every batch, and the step from one to the next.
struct Batched {
  View view;
  int64_t step;

  Batched transposed() const { return {view.transposed(), step}; }
  Batched column_range(int64_t first, int64_t count) const { return {view.column_range(first, count), step}; }
  Batched row_range(int64_t first, int64_t count) const { return {view.row_range(first, count), step}; }
};

/// Holds the operands head by head, so that one stride leads from each batch to the next, as cuBLASLt needs.
class HeadWork {
 public:
  HeadWork(const AttentionShape& shape, const Tensor& q, Queue& queue)
      : shape_(shape),
        queries_(q.rows / shape.sequences),
        keys_(shape.first_position + queries_),
        block_(std::min<int64_t>(queries_, keys_ <= 512 ? 128 : 256)),
        // Tensor cores take both operands in one type, so there the probabilities are rounded to it.
        type_(shape.math == Math::portable ? Type::fp32 : q.type),
        queue_(queue) {}

  Type operand_type() const { return type_; }
  View take_like_queries(Type type) const {
    return queue_.take_matrix(type, shape_.sequences * shape_.heads * queries_, shape_.head_size);
  }
  View take_like_keys(Type type) const {
    return queue_.take_matrix(type, shape_.sequences * shape_.key_heads * keys_, shape_.head_size);
  }
  View take_scores(Type type) const {
    return queue_.take_matrix(type, shape_.sequences * shape_.key_heads * block_, keys_);
  }

  /// Copies between a tensor and its packed form. Unpacking multiplies by the inverse sums in `saved`, if given.
  void copy(const View& packed, const Tensor& tensor, bool unpack, const View& saved = {}) const {
    const View plain = view_of(tensor);
    const int64_t size = shape_.head_size, heads = plain.columns / size;
    const int64_t length = packed.rows / shape_.sequences / heads, stored_length = plain.rows / shape_.sequences;
    for_elements(packed.rows, size, queue_, [=] __device__(int64_t row, int64_t f) {
      const int64_t head = row / length % heads, token = row / length / heads * stored_length + row % length;
      if (!unpack) return store(packed, row, f, load(plain, token, head * size + f));
      const float value = load(packed, row, f);
      store(plain, token, head * size + f, saved ? value * at<float>(saved, token, 2 * head + 1) : value);
    });
  }
  View packed(const Tensor& tensor, bool is_like_keys) const {
    const View to = is_like_keys ? take_like_keys(type_) : take_like_queries(type_);
    copy(to, tensor, false);
    return to;
  }

  /// By query head and then by query, which is the order of the chains of dK and dV.
  std::vector<QueryBlock> blocks() const {
    std::vector<QueryBlock> all;
    for (int64_t member = 0; member < shape_.heads / shape_.key_heads; ++member) {
      for (int64_t first = 0; first < queries_; first += block_)
        all.push_back({shape_, queries_, member, first, std::min(block_, queries_ - first)});
    }
    return all;
  }

  Batched queries_of(const View& packed, const QueryBlock& block) const {
    return {packed.part(block.member * queries_ + block.first, block.count, packed.columns),
            block.group() * queries_ * packed.row_stride};
  }
  Batched keys_of(const View& packed, const QueryBlock& block) const {
    return {packed.part(0, block.end(), packed.columns), keys_ * packed.row_stride};
  }
  static Batched scores_of(const View& scores, const QueryBlock& block) {
    return {scores.part(0, block.count, block.end()), block.count * scores.row_stride};
  }

  void multiply(const Batched& out, const Batched& a, const Batched& b, bool carry_on = false) const {
    gpu::multiply({out.view,
                   a.view,
                   b.view,
                   carry_on ? out.view : View(),
                   {},
                   {},
                   shape_.sequences * shape_.key_heads,
                   out.step,
                   a.step,
                   b.step},
                  shape_.math, queue_);
  }

 private:
  AttentionShape shape_;
  int64_t queries_, keys_, block_;
  Type type_;
  Queue& queue_;
};

void exponentiate(const QueryBlock& block, const View& chains, const View& weights, const View& saved,
                  const View& scalars, const Queue& queue) {
  for_rows(block.batches() * block.count, queue, [=] __device__(int64_t row) {
    const int64_t seen = block.seen(row);
    const auto score = [&](int64_t j) { return at<float>(chains, row, j) * block.shape.scale; };
    float largest = -kInfinity;
    for (int64_t j = lane_index(); j < seen; j += kWarp) largest = maximum(largest, score(j));
    largest = largest_of_lanes(largest) + 0.F;
    const float sum = row_sum<float>(seen, [&](int64_t j) {
      const float e = exp(score(j) - largest);
      store(weights, row, j, e * dropout_factor(block.shape.dropout, scalars, block.packed_row(row), j));
      return e;
    });
    for (int64_t j = seen + lane_index(); j < block.end(); j += kWarp) store(weights, row, j, 0);
    if (lane_index() < 2)
      at<float>(saved, block.token(row), 2 * block.head(row) + lane_index()) = lane_index() == 0 ? largest : 1 / sum;
  });
}

/// The same in hopper and ampere math, one block of keys after another. Before a block's weights are used, the sums so
/// far must be multiplied by its entry in `shrinks`.
void weigh_online(const QueryBlock& block, const View& chains, const View& weights, const View& shrinks,
                  const View& saved, const View& scalars, const Queue& queue) {
  for_rows<kKeyPartials>(block.batches() * block.count, queue, [=] __device__(int64_t row) {
    const int64_t own = lane_index() % kKeyPartials, seen = block.seen(row);
    const float to_octaves = block.shape.scale * kLog2E;
    const auto score = [&](int64_t j) { return j < seen ? at<float>(chains, row, j) : -kInfinity; };
    float largest = -kInfinity, sum = 0;
    for (int64_t first = 0; first < block.end(); first += block.shape.key_block) {
      const int64_t end = least(first + block.shape.key_block, block.end());
      const float before = largest;
      for (int64_t j = first + own; j < end; j += kKeyPartials) largest = maximum(largest, score(j));
      largest = largest_of_lanes<kKeyPartials>(largest);
      const float shrink = softmax_weight(before, largest, to_octaves);
      if (own == 0) at<float>(shrinks, row, first / block.shape.key_block) = shrink;
      sum *= shrink;
      for (int64_t j = first + own; j < end; j += kKeyPartials) {
        const float e = softmax_weight(score(j), largest, to_octaves);
        store(weights, row, j, e * dropout_factor(block.shape.dropout, scalars, block.packed_row(row), j));
        sum += e;
      }
    }
    sum = add_lanes<kKeyPartials>(sum);
    if (own < 2) at<float>(saved, block.token(row), 2 * block.head(row) + own) = own == 0 ? largest : 1 / sum;
  });
}

void add_values_online(const HeadWork& work, const QueryBlock& block, const View& out, const View& weights,
                       const View& shrinks, const View& v, const Queue& queue) {
  for (int64_t first = 0; first < block.end(); first += block.shape.key_block) {
    const int64_t count = std::min(block.shape.key_block, block.end() - first), number = first / block.shape.key_block;
    for_elements(first > 0 ? block.batches() * block.count : 0, out.columns, queue,
                 [=] __device__(int64_t row, int64_t f) {
                   at<float>(out, block.packed_row(row), f) *= at<float>(shrinks, row, number);
                 });
    work.multiply(work.queries_of(out, block), HeadWork::scores_of(weights, block).column_range(first, count),
                  work.keys_of(v, block).row_range(first, count), first > 0);
  }
}

void execute(const Attention& op, Queue& queue) {
  if (attend_fused(op, queue)) return;
  const HeadWork work(op.shape, op.q, queue);
  const View q = work.packed(op.q, false), k = work.packed(op.k, true), v = work.packed(op.v, true);
  const View out = work.take_like_queries(Type::fp32);
  const View chains = work.take_scores(Type::fp32), weights = work.take_scores(work.operand_type());
  const bool is_online = is_block_math(op.shape.math);
  const View shrinks =
      is_online ? queue.take_matrix(Type::fp32, chains.rows, divide_up(chains.columns, op.shape.key_block)) : View();
  for (const QueryBlock& block : work.blocks()) {
    work.multiply(HeadWork::scores_of(chains, block), work.queries_of(q, block), work.keys_of(k, block).transposed());
    if (is_online) {
      weigh_online(block, chains, weights, shrinks, view_of(op.saved), view_of(op.scalars), queue);
      add_values_online(work, block, out, weights, shrinks, v, queue);
    } else {
      exponentiate(block, chains, weights, view_of(op.saved), view_of(op.scalars), queue);
      work.multiply(work.queries_of(out, block), HeadWork::scores_of(weights, block), work.keys_of(v, block));
    }
  }
  work.copy(out, op.out, true, view_of(op.saved));
}

/// The chains q.k and dO.v of a block, and what becomes of them.
struct ScoreGradients {
  View chains, value_chains, p, ds;
};

void differentiate(const QueryBlock& block, const ScoreGradients& scores, const AttentionBackward& op,
                   const Queue& queue) {
  const View gradient = view_of(op.gradient), attended = view_of(op.attended), saved = view_of(op.saved),
             scalars = view_of(op.scalars);
  for_rows(block.batches() * block.count, queue, [=] __device__(int64_t row) {
    const int64_t token = block.token(row), head = block.head(row), seen = block.seen(row),
                  size = block.shape.head_size;
    const float scale = block.shape.scale;
    const float largest = at<float>(saved, token, 2 * head), inverse = at<float>(saved, token, 2 * head + 1);
    const float row_dot = row_sum<float>(size, [&](int64_t f) {
      return load(gradient, token, head * size + f) * load(attended, token, head * size + f);
    });
    for (int64_t j = lane_index(); j < block.end(); j += kWarp) {
      const float factor = dropout_factor(block.shape.dropout, scalars, block.packed_row(row), j);
      const float chain = at<float>(scores.chains, row, j);
      const float p = inverse * (is_block_math(block.shape.math) ? softmax_weight(chain, largest, scale * kLog2E)
                                                                 : exp(chain * scale - largest));
      store(scores.ds, row, j,
            j < seen ? score_gradient(p, at<float>(scores.value_chains, row, j) * factor, row_dot, scale) : 0);
      store(scores.p, row, j, j < seen ? p * factor : 0);
    }
  });
}

void execute(const AttentionBackward& op, Queue& queue) {
  if (attend_fused(op, queue)) return;
  const HeadWork work(op.shape, op.q, queue);
  const View q = work.packed(op.q, false), k = work.packed(op.k, true), v = work.packed(op.v, true);
  const View gradient = work.packed(op.gradient, false);
  const View dq = work.take_like_queries(Type::fp32), dk = work.take_like_keys(Type::fp32),
             dv = work.take_like_keys(Type::fp32);
  const ScoreGradients scores{work.take_scores(Type::fp32), work.take_scores(Type::fp32),
                              work.take_scores(work.operand_type()), work.take_scores(work.operand_type())};
  for (const View& sums : {dk, dv}) queue.fill(sums.address, 0, sums.rows * sums.row_stride * size_of(sums.type));
  for (const QueryBlock& block : work.blocks()) {
    const Batched ds = HeadWork::scores_of(scores.ds, block);
    work.multiply(HeadWork::scores_of(scores.chains, block), work.queries_of(q, block),
                  work.keys_of(k, block).transposed());
    work.multiply(HeadWork::scores_of(scores.value_chains, block), work.queries_of(gradient, block),
                  work.keys_of(v, block).transposed());
    differentiate(block, scores, op, queue);
    work.multiply(work.queries_of(dq, block), ds, work.keys_of(k, block));
    work.multiply(work.keys_of(dk, block), ds.transposed(), work.queries_of(q, block), true);
    work.multiply(work.keys_of(dv, block), HeadWork::scores_of(scores.p, block).transposed(),
                  work.queries_of(gradient, block), true);
  }
  work.copy(dq, op.dq, true);
  work.copy(dk, op.dk, true);
  work.copy(dv, op.dv, true);
}

}  // namespace lockstep::gpu
