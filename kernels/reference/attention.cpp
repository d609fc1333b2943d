// Causal attention, one query at a time.
#include "kernels/math/scalar.h"
#include "kernels/reference/matrix.h"

namespace lockstep::reference {
namespace {

/// One FMA chain from +0, closed by adding +0 as in a product.
template <class Left, class Right>
float chain(int64_t count, const Left& left, const Right& right) {
  float sum = 0;
  for (int64_t i = 0; i < count; ++i) sum = scalar::fma(left(i), right(i), sum);
  return sum + 0.F;
}

/// The chain of row `row` of `a` with each of the first `count` rows of `b`.
std::vector<float> dot_rows(const Matrix& a, int64_t row, const Matrix& b, int64_t count) {
  std::vector<float> dots(count);
  for (int64_t j = 0; j < count; ++j) {
    dots[j] = chain(
        a.columns(), [&](int64_t f) { return a(row, f); }, [&](int64_t f) { return b(j, f); });
  }
  return dots;
}

float weigh_rows(const std::vector<float>& weights, const Matrix& rows, int64_t feature) {
  return chain(
      std::ssize(weights), [&](int64_t j) { return weights[j]; }, [&](int64_t j) { return rows(j, feature); });
}

void attend(const Attention& op, int64_t sequence, int64_t head) {
  const AttentionShape& shape = op.shape;
  const int64_t key_head = head / (shape.heads / shape.key_heads);
  const Matrix q(head_of(op.q, shape, sequence, head));
  const Matrix k(head_of(op.k, shape, sequence, key_head));
  const Matrix v(head_of(op.v, shape, sequence, key_head));
  Matrix out(q.rows(), shape.head_size);
  for (int64_t i = 0; i < q.rows(); ++i) {
    const int64_t seen = shape.first_position + i + 1;
    std::vector<float> e = dot_rows(q, i, k, seen);
    float largest = -scalar::kInfinity;
    for (float& score : e) largest = scalar::maximum(largest, score *= shape.scale);
    largest += 0.F;  // Which zero a maximum returns depends on its order.
    for (float& score : e) score = scalar::exp(score - largest);
    const float inverse = 1 / scalar::row_sum<float>(seen, [&](int64_t j) { return e[j]; });
    const auto factors =
        dropout_factors(shape.dropout, op.scalars, (sequence * shape.heads + head) * q.rows() + i, seen);
    for (int64_t j = 0; j < seen; ++j) e[j] *= factors[j];
    for (int64_t f = 0; f < shape.head_size; ++f) out(i, f) = weigh_rows(e, v, f) * inverse;
    *op.saved.at<float>(sequence * q.rows() + i, 2 * head) = largest;
    *op.saved.at<float>(sequence * q.rows() + i, 2 * head + 1) = inverse;
  }
  out.store(head_of(op.out, shape, sequence, head));
}

/// Stores one query head's gradient, and carries on the chains of its key head in `dk` and `dv`.
void attend_backward(const AttentionBackward& op, int64_t sequence, int64_t head, Matrix& dk, Matrix& dv) {
  const AttentionShape& shape = op.shape;
  const int64_t key_head = head / (shape.heads / shape.key_heads);
  const Matrix q(head_of(op.q, shape, sequence, head));
  const Matrix k(head_of(op.k, shape, sequence, key_head));
  const Matrix v(head_of(op.v, shape, sequence, key_head));
  const Matrix attended(head_of(op.attended, shape, sequence, head));
  const Matrix gradient(head_of(op.gradient, shape, sequence, head));
  Matrix dq(q.rows(), shape.head_size);
  for (int64_t i = 0; i < q.rows(); ++i) {
    const int64_t seen = shape.first_position + i + 1;
    const float* saved = op.saved.at<float>(sequence * q.rows() + i, 2 * head);
    const auto row_dot =
        scalar::row_sum<float>(shape.head_size, [&](int64_t f) { return gradient(i, f) * attended(i, f); });
    const auto factors =
        dropout_factors(shape.dropout, op.scalars, (sequence * shape.heads + head) * q.rows() + i, seen);
    const std::vector<float> scores = dot_rows(q, i, k, seen);
    std::vector<float> ds = dot_rows(gradient, i, v, seen);
    for (int64_t j = 0; j < seen; ++j) {
      const float p = scalar::exp(scores[j] * shape.scale - saved[0]) * saved[1];
      ds[j] = scalar::score_gradient(p, ds[j] * factors[j], row_dot, shape.scale);
      for (int64_t f = 0; f < shape.head_size; ++f) {
        dk(j, f) = scalar::fma(ds[j], q(i, f), dk(j, f));
        dv(j, f) = scalar::fma(p * factors[j], gradient(i, f), dv(j, f));
      }
    }
    for (int64_t f = 0; f < shape.head_size; ++f) dq(i, f) = weigh_rows(ds, k, f);
  }
  dq.store(head_of(op.dq, shape, sequence, head));
}

void close_chains(Matrix& sums, const Tensor& out) {
  for (int64_t r = 0; r < sums.rows(); ++r) {
    for (int64_t c = 0; c < sums.columns(); ++c) sums(r, c) += 0.F;
  }
  sums.store(out);
}

}  // namespace

void execute(const Attention& op) {
  if (is_block_math(op.shape.math)) return attend_in_blocks(op);
  for (int64_t sequence = 0; sequence < op.shape.sequences; ++sequence) {
    for (int64_t head = 0; head < op.shape.heads; ++head) attend(op, sequence, head);
  }
}

void execute(const PagedAttention& op) {
  for (int64_t row = 0; row < op.q.rows; ++row) {
    AttentionShape shape = op.shape;
    shape.sequences = 1;
    shape.first_position = *op.positions.at<int32_t>(row);
    const int64_t seen = shape.first_position + 1, row_bytes = op.k.columns * size_of(op.k.type);
    Bytes keys(seen * row_bytes), values(seen * row_bytes), sums(2 * shape.heads * size_of(Type::fp32));
    for (int64_t key = 0; key < seen; ++key) {
      std::memcpy(&keys[key * row_bytes], op.k.at(cache_row(op, row, key)), row_bytes);
      std::memcpy(&values[key * row_bytes], op.v.at(cache_row(op, row, key)), row_bytes);
    }
    Buffer k{0, keys.data()}, v{0, values.data()}, saved{0, sums.data()};
    execute(Attention{.out = op.out.row_range(row, 1),
                      .saved = dense_view(saved, Type::fp32, 1, 2 * shape.heads),
                      .q = op.q.row_range(row, 1),
                      .k = dense_view(k, op.k.type, seen, op.k.columns),
                      .v = dense_view(v, op.k.type, seen, op.k.columns),
                      .shape = shape});
  }
}

void execute(const AttentionBackward& op) {
  if (is_block_math(op.shape.math)) return attend_in_blocks(op);
  const AttentionShape& shape = op.shape;
  const int64_t group = shape.heads / shape.key_heads;
  for (int64_t sequence = 0; sequence < shape.sequences; ++sequence) {
    for (int64_t key_head = 0; key_head < shape.key_heads; ++key_head) {
      Matrix dk(op.k.rows / shape.sequences, shape.head_size);
      Matrix dv = dk;
      for (int64_t member = 0; member < group; ++member)
        attend_backward(op, sequence, key_head * group + member, dk, dv);
      close_chains(dk, head_of(op.dk, shape, sequence, key_head));
      close_chains(dv, head_of(op.dv, shape, sequence, key_head));
    }
  }
}

}  // namespace lockstep::reference
