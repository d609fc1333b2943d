// The ops over the flat parameter space: fixed-point sums, their checks, AdamW and digests.
#include "kernels/math/scalar.h"
#include "kernels/numbers/digest.h"
#include "kernels/numbers/fixed_point.h"
#include "kernels/reference/matrix.h"

namespace lockstep::reference {
namespace {

float element(const Tensor& tensor, int64_t index) {
  return load_value(tensor.type, tensor.at(index / tensor.columns, index % tensor.columns));
}

double squared(double x) { return x * x; }

}  // namespace

void execute(const Accumulate& op) {
  const auto scalars = struct_in<MicrobatchScalars>(op.scalars);
  const auto unscaled = [&](int64_t i) { return element(op.gradient, i) * scalars.unscale; };
  auto* accumulator = op.accumulator ? op.accumulator.at<int64_t>() : nullptr;
  Tally tally;
  Int128 checksum = 0;
  for (int64_t i = 0; i < op.gradient.size(); ++i) {
    const float x = unscaled(i);
    const int64_t fixed = in_gradient_range(x) ? to_fixed_point(x, fixed_point_unit(op.fraction_bits)) : 0;
    tally.out_of_range += in_gradient_range(x) ? 0 : 1;
    tally.digest += digest_term(op.first_index + i, canonical_bits(x));
    checksum += checksum_term(op.first_index + i, fixed);
    if (scalars.contribution == Contribution::first) accumulator[i] = fixed;
    if (scalars.contribution == Contribution::further) accumulator[i] = wrapping_add(accumulator[i], fixed);
  }
  tally.set_checksum(checksum);
  tally.squares =
      canonical_double(scalar::row_sum<double>(op.gradient.size(), [&](int64_t i) { return squared(unscaled(i)); }));
  put_struct(op.tally, tally);
}

void execute(const CheckSum& op) {
  const auto* values = op.values.at<int64_t>();
  Tally tally;
  Int128 checksum = 0;
  for (int64_t i = 0; i < op.values.size(); ++i) {
    checksum += checksum_term(op.first_index + i, values[i]);
    if (op.squares) tally.digest += digest_term(op.first_index + i, values[i]);
  }
  tally.set_checksum(checksum);
  put_struct(op.tally, tally);
  for (int64_t block = 0; block < op.squares.size(); ++block) {
    *op.squares.at<double>(0, block) =
        scalar::block_sum<double>(block * kBlock, std::min(kBlock, op.values.size() - block * kBlock),
                                  [&](int64_t i) { return squared(static_cast<double>(values[i])); });
  }
}

void execute(const Total& op) {
  *op.out.at<double>() =
      scalar::row_sum<double>(op.terms.size(), [&](int64_t i) { return *op.terms.at<double>(0, i); });
}

void execute(const RowMoments& op) {
  const auto sum = [&](const auto& term) {
    if (op.x.column_stride == 1) return scalar::block_sum<double>(0, op.x.columns, term);
    double total = 0;
    for (int64_t c = 0; c < op.x.columns; ++c) total += term(c);
    return total;
  };
  for (int64_t r = 0; r < op.x.rows; ++r) {
    const auto x = [&](int64_t c) -> double { return load_value(op.x.type, op.x.at(r, c)); };
    *op.out.at<double>(r, 0) =
        canonical_double(sum([&](int64_t c) { return x(c) * (op.weights ? *op.weights.at<double>(c) : 1); }));
    *op.out.at<double>(r, 1) = canonical_double(sum([&](int64_t c) { return squared(x(c)); }));
  }
}

void execute(const AdamW& op) {
  const auto scalars = struct_in<AdamScalars>(op.scalars);
  for (int64_t i = 0; i < op.weights.size(); ++i) {
    const auto gradient = static_cast<float>(static_cast<double>(*op.sum.at<int64_t>(0, i)) * scalars.gradient_factor);
    scalar::adamw(scalars, i < op.decayed ? scalars.decay : 1.F, gradient, *op.weights.at<float>(0, i),
                  *op.m.at<float>(0, i), *op.v.at<float>(0, i));
  }
}

void execute(const TakeDigest& op) {
  Digest digest = 0;
  for (int64_t i = 0; i < op.values.size(); ++i) {
    digest += digest_term(op.first_index + i, canonical_bits(element(op.values, i)));
  }
  put_struct(op.out, digest);
}

void execute(const RowDigests& op) {
  for (int64_t r = 0; r < op.values.rows; ++r)
    execute(TakeDigest{op.out.row_range(r, 1), op.values.row_range(r, 1),
                       *op.positions.at<int32_t>(r) * op.values.columns});
}

void execute(const Clear& op) { std::memset(op.out.at(), 0, op.out.size() * size_of(op.out.type)); }

}  // namespace lockstep::reference
