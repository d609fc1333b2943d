// Causal attention in hopper and ampere math, one query at a time. docs/numerics.md explains the order.
#include "kernels/math/scalar.h"
#include "kernels/reference/matrix.h"

namespace lockstep::reference {
namespace {

/// One head of one sequence, and the key head that it attends to.
class Head {
 public:
  template <class Kind>
  Head(const Kind& op, int64_t sequence, int64_t head)
      : shape(op.shape),
        rules(block_rules(shape.math)),
        type(op.q.type),
        queries(op.q.rows / shape.sequences),
        key_head(head / (shape.heads / shape.key_heads)),
        to_octaves(shape.scale * scalar::kLog2E),
        scalars_(op.scalars),
        saved_(op.saved.row_range(sequence * queries, queries).column_range(2 * head, 2)),
        first_mask_row_((sequence * shape.heads + head) * queries),
        q_(head_of(op.q, shape, sequence, head)),
        k_(head_of(op.k, shape, sequence, key_head)) {}

  int64_t seen(int64_t query) const { return shape.first_position + query + 1; }
  float score(int64_t query, int64_t key) const { return add_chain(rules, q_.row(query), k_.row(key)); }
  std::vector<float> dropout(int64_t query) const {
    return dropout_factors(shape.dropout, scalars_, first_mask_row_ + query, seen(query));
  }
  float* saved(int64_t query) const { return saved_.at<float>(query); }
  Factor rounded(float value) const { return {type, rounded_to(type, value)}; }

  const AttentionShape& shape;
  const BlockRules rules;
  const Type type;
  const int64_t queries;
  const int64_t key_head;
  const float to_octaves;

 private:
  Tensor scalars_, saved_;
  int64_t first_mask_row_;
  Factors q_, k_;
};

/// `values` has a row for each feature.
void attend_query(const Head& head, int64_t query, const Factors& values, Matrix& out) {
  const std::vector<float> dropout = head.dropout(query);
  float largest = -scalar::kInfinity;
  std::array<float, kKeyPartials> sums{};
  for (int64_t first = 0; first < head.seen(query); first += head.shape.key_block) {
    const int64_t count = std::min(head.shape.key_block, head.seen(query) - first);
    std::vector<float> scores(count);
    const float before = largest;
    for (int64_t j = 0; j < count; ++j) largest = scalar::maximum(largest, scores[j] = head.score(query, first + j));
    const float shrink = scalar::softmax_weight(before, largest, head.to_octaves);
    for (float& sum : sums) sum *= shrink;
    std::vector<Factor> weights;
    for (int64_t j = 0; j < count; ++j) {
      const float e = scalar::softmax_weight(scores[j], largest, head.to_octaves);
      sums[j % kKeyPartials] += e;
      weights.push_back(head.rounded(e * dropout[first + j]));
    }
    for (int64_t f = 0; f < out.columns(); ++f)
      out(query, f) = add_chain(head.rules, weights, values.row(f).subspan(first, count), out(query, f) * shrink);
  }
  const float inverse = 1 / scalar::add_by_halving(sums);
  for (int64_t f = 0; f < out.columns(); ++f) out(query, f) *= inverse;
  head.saved(query)[0] = largest;
  head.saved(query)[1] = inverse;
}

/// Stores one query head's gradient, and carries on the chains of its key head in `dk` and `dv`.
void differentiate_head(const AttentionBackward& op, int64_t sequence, int64_t number, Matrix& dk, Matrix& dv) {
  const Head head(op, sequence, number);
  const auto own = [&](const Tensor& tensor) { return head_of(tensor, op.shape, sequence, number); };
  const auto of_keys = [&](const Tensor& tensor) { return head_of(tensor, op.shape, sequence, head.key_head); };
  const Matrix gradient(own(op.gradient)), attended(own(op.attended));
  const Factors gradient_rows(own(op.gradient)), values(of_keys(op.v)), key_features(of_keys(op.k).transposed());
  // For each key, a factor for each query. Those of the queries that do not see it are zeros.
  std::vector p_by_key(dk.rows(), std::vector(head.queries, head.rounded(0)));
  std::vector ds_by_key = p_by_key;
  Matrix dq(head.queries, op.shape.head_size);
  for (int64_t i = 0; i < head.queries; ++i) {
    const auto row_dot =
        scalar::row_sum<float>(op.shape.head_size, [&](int64_t f) { return gradient(i, f) * attended(i, f); });
    const std::vector<float> dropout = head.dropout(i);
    std::vector<Factor> ds;
    for (int64_t j = 0; j < head.seen(i); ++j) {
      const float p = scalar::softmax_weight(head.score(i, j), head.saved(i)[0], head.to_octaves) * head.saved(i)[1];
      const float dp = add_chain(head.rules, gradient_rows.row(i), values.row(j)) * dropout[j];
      ds_by_key[j][i] = ds.emplace_back(head.rounded(scalar::score_gradient(p, dp, row_dot, op.shape.scale)));
      p_by_key[j][i] = head.rounded(p * dropout[j]);
    }
    for (int64_t f = 0; f < dq.columns(); ++f) dq(i, f) = add_chain(head.rules, ds, key_features.row(f));
  }
  dq.store(own(op.dq));

  const Factors query_features(own(op.q).transposed()), gradient_features(own(op.gradient).transposed());
  for (int64_t j = 0; j < dk.rows(); ++j) {
    for (int64_t f = 0; f < dk.columns(); ++f) {
      dk(j, f) = add_chain(head.rules, ds_by_key[j], query_features.row(f), dk(j, f));
      dv(j, f) = add_chain(head.rules, p_by_key[j], gradient_features.row(f), dv(j, f));
    }
  }
}

}  // namespace

void attend_in_blocks(const Attention& op) {
  for (int64_t sequence = 0; sequence < op.shape.sequences; ++sequence) {
    for (int64_t number = 0; number < op.shape.heads; ++number) {
      const Head head(op, sequence, number);
      const Factors values(head_of(op.v, op.shape, sequence, head.key_head).transposed());
      Matrix out(head.queries, op.shape.head_size);
      for (int64_t query = 0; query < head.queries; ++query) attend_query(head, query, values, out);
      out.store(head_of(op.out, op.shape, sequence, number));
    }
  }
}

void attend_in_blocks(const AttentionBackward& op) {
  const AttentionShape& shape = op.shape;
  const int64_t group = shape.heads / shape.key_heads;
  for (int64_t sequence = 0; sequence < shape.sequences; ++sequence) {
    for (int64_t key_head = 0; key_head < shape.key_heads; ++key_head) {
      Matrix dk(op.k.rows / shape.sequences, shape.head_size);
      Matrix dv = dk;
      for (int64_t member = 0; member < group; ++member)
        differentiate_head(op, sequence, key_head * group + member, dk, dv);
      dk.store(head_of(op.dk, shape, sequence, key_head));
      dv.store(head_of(op.dv, shape, sequence, key_head));
    }
  }
}

}  // namespace lockstep::reference
