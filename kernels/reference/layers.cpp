// The ops of a model's layers, attention apart.
#include "kernels/math/scalar.h"
#include "kernels/numbers/portable.h"
#include "kernels/reference/matrix.h"

namespace lockstep::reference {
namespace {

using scalar::row_sum;

/// Stores `value(row, column)` in every element of `out`.
template <class Value>
void fill(const Tensor& out, const Value& value) {
  Matrix result(out.rows, out.columns);
  for (int64_t r = 0; r < out.rows; ++r) {
    for (int64_t c = 0; c < out.columns; ++c) result(r, c) = value(r, c);
  }
  result.store(out);
}

void multiply_in_blocks(const Product& op) {
  const Factors a(op.a), b(op.b.transposed());
  const Matrix start(op.start), bias(op.bias), residual(op.residual);
  fill(op.out, [&](int64_t r, int64_t c) {
    float sum = op.start ? start(r, c) : 0;
    for (int64_t first = 0; first < op.a.columns; first += op.chain_length()) {
      const int64_t count = std::min(op.chain_length(), op.a.columns - first);
      sum += add_chain(block_rules(op.math), a.row(r).subspan(first, count), b.row(c).subspan(first, count));
    }
    if (op.bias) sum += bias(0, c);
    return op.residual ? rounded_to(op.out.type, sum) + residual(r, c) : sum;
  });
}

/// One FMA chain for each element of row `r`. Without the instruction at hand, each link would be a call into libm.
#ifdef __x86_64__
[[gnu::target_clones("fma", "default")]]
#endif
void extend_chains(Matrix& sums, const Matrix& a, const Matrix& b, int64_t r) {
  for (int64_t k = 0; k < a.columns(); ++k) {
    for (int64_t c = 0; c < b.columns(); ++c) sums(r, c) = scalar::fma(a(r, k), b(k, c), sums(r, c));
  }
}

}  // namespace

void execute(const Embed& op) {
  const Matrix positions(op.positions);
  fill(op.out, [&](int64_t r, int64_t c) {
    const float token = load_value(op.table.type, op.table.at(*op.tokens.at<int32_t>(r), c));
    return op.positions ? token + positions(r % op.positions.rows, c) : token;
  });
}

void execute(const Scatter& op) {
  for (int64_t r = 0; r < op.values.rows; ++r)
    std::memcpy(op.out.at(*op.rows.at<int32_t>(r)), op.values.at(r), op.out.columns * size_of(op.out.type));
}

void execute(const EmbedBackward& op) {
  const Matrix gradient(op.gradient);
  Matrix sums = op.start ? Matrix(op.start) : Matrix(op.out.rows, op.out.columns);
  for (int64_t r = 0; r < gradient.rows(); ++r) {
    for (int64_t c = 0; c < gradient.columns(); ++c) sums(*op.tokens.at<int32_t>(r), c) += gradient(r, c);
  }
  sums.store(op.out);
}

void execute(const Product& op) {
  if (is_block_math(op.math)) return multiply_in_blocks(op);
  const Matrix a(op.a);
  const Matrix b(op.b);
  const Matrix bias(op.bias);
  const Matrix residual(op.residual);
  Matrix sums = op.start ? Matrix(op.start) : Matrix(op.out.rows, op.out.columns);
  for (int64_t r = 0; r < op.out.rows; ++r) extend_chains(sums, a, b, r);
  fill(op.out, [&](int64_t r, int64_t c) {
    float sum = sums(r, c);
    // Adding +0 turns -0 into +0, so that a kernel may pad a chain with zeros.
    sum += op.bias ? bias(0, c) + 0.F : 0.F;
    return op.residual ? sum + residual(r, c) : sum;
  });
}

void execute(const Norm& op) {
  const int64_t width = op.gain.columns;
  const auto count = static_cast<float>(width);
  const Matrix gain(op.gain);
  const Matrix bias(op.bias);
  Matrix x(op.x, width);
  Matrix statistics(x.rows(), 2);
  for (int64_t r = 0; r < x.rows(); ++r) {
    const float mean = op.centered ? row_sum<float>(width, [&](int64_t c) { return x(r, c); }) / count : 0;
    const float squares = row_sum<float>(width, [&](int64_t c) { return (x(r, c) - mean) * (x(r, c) - mean); });
    const float inverse = 1 / scalar::sqrt(squares / count + op.epsilon);
    for (int64_t c = 0; c < width; ++c) {
      x(r, c) = scalar::fma(scalar::normalized(x(r, c), mean, inverse), gain(0, c), op.bias ? bias(0, c) : 0);
    }
    statistics(r, 0) = mean;
    statistics(r, 1) = inverse;
  }
  x.store(op.out);
  statistics.store(op.statistics);
}

void execute(const NormBackward& op) {
  const int64_t width = op.gain.columns;
  const auto count = static_cast<float>(width);
  const Matrix gradient(op.gradient, width);
  const Matrix x(op.x, width);
  const Matrix residual(op.residual, width);
  const Matrix statistics(op.statistics);
  const Matrix gain(op.gain);
  Matrix out(x.rows(), width);
  for (int64_t r = 0; r < x.rows(); ++r) {
    const auto scaled = [&](int64_t c) { return gradient(r, c) * gain(0, c); };
    const auto unit = [&](int64_t c) { return scalar::normalized(x(r, c), statistics(r, 0), statistics(r, 1)); };
    const float mean_scaled = op.centered ? row_sum<float>(width, scaled) / count : 0;
    const float mean_aligned = row_sum<float>(width, [&](int64_t c) { return scaled(c) * unit(c); }) / count;
    for (int64_t c = 0; c < width; ++c) {
      out(r, c) = scalar::norm_gradient(scaled(c), unit(c), mean_scaled, mean_aligned, statistics(r, 1));
      if (op.residual) out(r, c) += residual(r, c);
    }
  }
  out.store(op.out);
}

void execute(const ColumnSum& op) {
  const Matrix terms(op.terms, op.out.columns);
  const Matrix x(op.x, op.out.columns);
  const Matrix statistics(op.statistics);
  fill(op.out, [&](int64_t, int64_t c) {
    float total = 0;
    for (int64_t first = 0; first < terms.rows(); first += kRowBlock) {
      float block = 0;
      for (int64_t r = first; r < std::min(first + kRowBlock, terms.rows()); ++r) {
        block += op.x ? terms(r, c) * scalar::normalized(x(r, c), statistics(r, 0), statistics(r, 1)) : terms(r, c);
      }
      total += block;
    }
    return total;
  });
}

void execute(const Map& op) {
  const Matrix a(op.a);
  const Matrix b(op.b);
  const Matrix c(op.c);
  scalar::with_functor(op.function, [&](auto functor) {
    fill(op.out, [&](int64_t i, int64_t j) { return functor(a(i, j), op.b ? b(i, j) : 0, op.c ? c(i, j) : 0); });
  });
}

void execute(const Dropout& op) {
  Matrix x(op.x);
  const Matrix residual(op.residual);
  for (int64_t r = 0; r < x.rows(); ++r) {
    const std::vector<float> factors = dropout_factors(op.dropout, op.scalars, r, x.columns());
    for (int64_t c = 0; c < x.columns(); ++c) {
      x(r, c) *= factors[c];
      if (op.residual) x(r, c) += residual(r, c);
    }
  }
  x.store(op.out);
}

void execute(const Rope& op) {
  const Matrix x(op.x);
  const Matrix angles(op.angles);
  const int64_t half = op.angles.columns / 2;
  fill(op.out, [&](int64_t r, int64_t c) {
    const bool first_half = c % (2 * half) < half;
    const float cosine = angles(r % angles.rows(), c % half);
    const float sine = angles(r % angles.rows(), half + c % half);
    return scalar::rotated(x(r, c), x(r, first_half ? c + half : c - half), cosine,
                           sine * (first_half == op.inverse ? 1.F : -1.F));
  });
}

void execute(const CrossEntropy& op) {
  const Matrix logits(op.logits);
  const float scale = op.gradient ? struct_in<MicrobatchScalars>(op.scalars).loss_gradient : 0;
  Matrix gradient(logits.rows(), logits.columns());
  Matrix losses(logits.rows(), 1);
  for (int64_t r = 0; r < logits.rows(); ++r) {
    const int32_t target = *op.targets.at<int32_t>(r);
    if (target < 0) continue;
    float largest = -scalar::kInfinity;
    for (int64_t c = 0; c < logits.columns(); ++c) largest = scalar::maximum(largest, logits(r, c));
    const auto e = [&](int64_t c) { return scalar::exp(logits(r, c) - largest); };
    const auto sum = row_sum<float>(logits.columns(), e);
    losses(r, 0) = static_cast<float>(portable::log(sum)) + (largest - logits(r, target));
    for (int64_t c = 0; c < logits.columns(); ++c)
      gradient(r, c) = (e(c) * (1 / sum) - (c == target ? 1.F : 0.F)) * scale;
  }
  if (op.gradient) gradient.store(op.gradient);
  losses.store(op.losses);
}

}  // namespace lockstep::reference
