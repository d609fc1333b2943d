// The ops that work element by element, and the embedding.
#include "kernels/cuda/launch/loops.cuh"

namespace lockstep::gpu {
namespace {

struct Embedding {
  View out, tokens, table, positions;
  Divisor length;

  template <class Packs>
  LOCKSTEP_DEVICE void operator()(Packs, int64_t r, int64_t c) const {
    const auto position = load_if_given<Packs>(positions, length.remainder(r), c);
    const auto token = Packs::load(table, at<int32_t>(tokens, r), c);
    Packs::store(out, r, c, [&](int i) { return positions ? token[i] + position[i] : token[i]; });
  }
};

/// A token's part of the sorted positions.
struct alignas(8) Run {
  int32_t first, end;
};

struct EmbeddingGradient {
  View out, gradient, start, sorted, runs;

  template <class Packs>
  LOCKSTEP_DEVICE void operator()(Packs, int64_t token, int64_t c) const {
    const Run run = at<Run>(runs, 0, token);
    const auto begun = load_if_given<typename Packs::Floats>(start, token, c);
    float sums[Packs::kWidth];
    LOCKSTEP_UNROLL
    for (int i = 0; i < Packs::kWidth; ++i) sums[i] = begun[i];
    in_batches<8>(
        run.first, run.end, 1, [&](int n) { return Packs::load(gradient, at<int32_t>(sorted, 0, n), c); },
        [&](int, const PackOf<Packs>& terms) {
          LOCKSTEP_UNROLL
          for (int i = 0; i < Packs::kWidth; ++i) sums[i] += terms[i];
        });
    Packs::store(out, token, c, [&](int i) { return sums[i]; });
  }
};

template <class Functor>
struct Mapped {
  View out, a, b, c;

  template <class Packs>
  LOCKSTEP_DEVICE void operator()(Packs, int64_t row, int64_t column) const {
    const auto x = Packs::load(a, row, column);
    const auto y = load_if_given<Packs>(b, row, column), z = load_if_given<Packs>(c, row, column);
    Packs::store(out, row, column, [&](int i) { return Functor()(x[i], y[i], z[i]); });
  }
};

struct Rounded {
  View out, floats;

  template <class Packs>
  LOCKSTEP_DEVICE void operator()(Packs, int64_t r, int64_t c) const {
    const auto x = Packs::Floats::load(floats, r, c);
    Packs::store(out, r, c, [&](int i) { return x[i]; });
  }
};

struct Dropped {
  View out, x, residual, scalars;
  DropoutSite dropout;

  template <class Packs>
  LOCKSTEP_DEVICE void operator()(Packs, int64_t r, int64_t c) const {
    const auto values = Packs::load(x, r, c), added = load_if_given<Packs>(residual, r, c);
    const DropoutMask mask = mask_of(dropout, scalars);
    const uint32_t kept = mask.kept_of_eight(r, c) >> (Packs::kWidth == 1 ? c % 8 : 0);
    Packs::store(out, r, c, [&](int i) {
      const float value = values[i] * mask.factor_of(kept, i);
      return residual ? value + added[i] : value;
    });
  }
};

/// Its columns count the pairs of all heads.
struct Turned {
  View out, x, angles;
  Divisor half, length;
  float turn;

  template <class Packs>
  LOCKSTEP_DEVICE void operator()(Packs, int64_t r, int64_t pair) const {
    const uint32_t within = half.remainder(pair), position = length.remainder(r);
    const int64_t c = 2 * pair - within;
    const auto cosine = Packs::Floats::load(angles, position, within);
    const auto sine = Packs::Floats::load(angles, position, half.value() + within);
    const auto low = Packs::load(x, r, c), high = Packs::load(x, r, c + half.value());
    Packs::store(out, r, c, [&](int i) { return rotated(low[i], high[i], cosine[i], sine[i] * -turn); });
    Packs::store(out, r, c + half.value(), [&](int i) { return rotated(high[i], low[i], cosine[i], sine[i] * turn); });
  }
};

}  // namespace

void execute(const Embed& op, Queue& queue) {
  const Embedding body{view_of(op.out), view_of(op.tokens), view_of(op.table), view_of(op.positions),
                       Divisor(op.positions ? op.positions.rows : 1)};
  for_packs(vector_type({body.out, body.table, body.positions}), op.out.rows, op.out.columns, queue, body);
}

/// Sorts the positions by token, each by counting those that come before it. That needs no atomic operation.
void execute(const EmbedBackward& op, Queue& queue) {
  const View tokens = view_of(op.tokens);
  const View sorted = queue.take_matrix(Type::int32, 1, tokens.rows), runs = queue.take_array<Run>(op.out.rows);
  queue.fill(runs.address, 0, op.out.rows * sizeof(Run));
  const int count = narrow<int>(tokens.rows);
  require(op.tokens.is_dense(), "tokens lie side by side");
  constexpr int kTeam = 8;
  for_rows<kTeam>(count, queue, [=] __device__(int position) {
    int place = 0;
    const auto count_below = [&](int32_t bound, int first, int end) {
      LOCKSTEP_UNROLL_BY(16)
      for (int other = first + lane_index() % kTeam; other < end; other += kTeam)
        place += static_cast<uint32_t>(at<int32_t>(tokens, 0, other) - bound) >> 31;
    };
    const int32_t token = at<int32_t>(tokens, 0, position);
    count_below(token + 1, 0, position);
    count_below(token, position, count);
    place = add_lanes<kTeam>(place);
    if (lane_index() % kTeam == 0) at<int32_t>(sorted, 0, place) = position;
  });
  for_elements(1, count, queue, [=] __device__(int64_t, int place) {
    const auto token_at = [&](int n) {
      return n >= 0 && n < count ? at<int32_t>(tokens, 0, at<int32_t>(sorted, 0, n)) : -1;
    };
    const int32_t token = token_at(place);
    if (token_at(place - 1) != token) at<Run>(runs, 0, token).first = place;
    if (token_at(place + 1) != token) at<Run>(runs, 0, token).end = place + 1;
  });
  const EmbeddingGradient body{view_of(op.out), view_of(op.gradient), view_of(op.start), sorted, runs};
  for_packs(vector_type({body.out, body.gradient}, {body.start}), op.out.rows, op.out.columns, queue, body);
}

void map(Function function, const View& out, const View& a, const View& b, const View& c, const Queue& queue) {
  if (function == Function::copy && a.type == Type::fp32)
    return for_packs(vector_type({out}, {a}), out.rows, out.columns, queue, Rounded{out, a});
  with_functor(function, [&]<class Functor>(Functor) {
    for_packs(vector_type({out, a, b, c}), out.rows, out.columns, queue, Mapped<Functor>{out, a, b, c});
  });
}

void execute(const Map& op, Queue& queue) {
  map(op.function, view_of(op.out), view_of(op.a), view_of(op.b), view_of(op.c), queue);
}

void execute(const Dropout& op, Queue& queue) {
  const Dropped body{view_of(op.out), view_of(op.x), view_of(op.residual), view_of(op.scalars), op.dropout};
  for_packs(vector_type({body.out, body.x, body.residual}), op.out.rows, op.out.columns, queue, body);
}

void execute(const Rope& op, Queue& queue) {
  const int64_t half = op.angles.columns / 2;
  const Turned body{view_of(op.out), view_of(op.x),           view_of(op.angles),
                    Divisor(half),   Divisor(op.angles.rows), op.inverse ? -1.F : 1.F};
  for_packs(vector_type({body.out, body.x}, {body.angles}, half), op.out.rows, op.out.columns / 2, queue, body);
}

}  // namespace lockstep::gpu
