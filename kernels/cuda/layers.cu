// The ops of a model's layers, products and attention apart.
#include "kernels/cuda/loops.cuh"
#include "kernels/math/portable.h"

namespace lockstep::gpu {

void execute(const Embed& op, Queue& queue) {
  const View out = view_of(op.out), tokens = view_of(op.tokens), table = view_of(op.table),
             positions = view_of(op.positions);
  for_elements(out.rows, out.columns, queue, [=] LOCKSTEP_DEVICE(int64_t r, int64_t c) {
    const float token = load(table, at<int32_t>(tokens, r), c);
    store(out, r, c, positions ? token + load(positions, r % positions.rows, c) : token);
  });
}

/// Links each token's positions in ascending order, and then walks the lists. That needs no atomic operation.
void execute(const EmbedBackward& op, Queue& queue) {
  const View out = view_of(op.out), tokens = view_of(op.tokens), gradient = view_of(op.gradient),
             start = view_of(op.start);
  auto* first_position = queue.scratch.take<int32_t>(out.rows);
  auto* next_position = queue.scratch.take<int32_t>(tokens.rows);
  queue.fill(reinterpret_cast<uintptr_t>(first_position), 0xff, out.rows * size_of(Type::int32));
  for_elements(tokens.rows, 1, queue, [=] LOCKSTEP_DEVICE(int64_t position, int64_t) {
    const int32_t token = at<int32_t>(tokens, position);
    int64_t later = position + 1;
    while (later < tokens.rows && at<int32_t>(tokens, later) != token) ++later;
    next_position[position] = later < tokens.rows ? static_cast<int32_t>(later) : -1;
    int64_t earlier = position - 1;
    while (earlier >= 0 && at<int32_t>(tokens, earlier) != token) --earlier;
    if (earlier < 0) first_position[token] = static_cast<int32_t>(position);
  });
  for_elements(out.rows, out.columns, queue, [=] LOCKSTEP_DEVICE(int64_t token, int64_t c) {
    float sum = start ? at<float>(start, token, c) : 0;
    for (int32_t p = first_position[token]; p >= 0; p = next_position[p]) sum += load(gradient, p, c);
    store(out, token, c, sum);
  });
}

void execute(const Norm& op, Queue& queue) {
  const View out = view_of(op.out), statistics = view_of(op.statistics), in = view_of(op.x), gain = view_of(op.gain),
             bias = view_of(op.bias);
  const bool centered = op.centered;
  const float epsilon = op.epsilon;
  for_rows(statistics.rows, queue, [=] LOCKSTEP_DEVICE(int64_t index) {
    const int64_t width = gain.columns;
    const auto count = static_cast<float>(width);
    const View x = segment(in, index, width), y = segment(out, index, width);
    const float mean = centered ? row_sum<float>(width, [&](int64_t c) { return load(x, 0, c); }) / count : 0;
    const float squares =
        row_sum<float>(width, [&](int64_t c) { return (load(x, 0, c) - mean) * (load(x, 0, c) - mean); });
    const float inverse = 1 / sqrt(squares / count + epsilon);
    for (int64_t c = lane_index(); c < width; c += kWarp) {
      store(y, 0, c, fma(normalized(load(x, 0, c), mean, inverse), load(gain, 0, c), bias ? load(bias, 0, c) : 0));
    }
    if (lane_index() < 2) at<float>(statistics, index, lane_index()) = lane_index() == 0 ? mean : inverse;
  });
}

void execute(const NormBackward& op, Queue& queue) {
  const View out = view_of(op.out), gradients = view_of(op.gradient), in = view_of(op.x),
             statistics = view_of(op.statistics), gain = view_of(op.gain), residuals = view_of(op.residual);
  const bool centered = op.centered;
  for_rows(statistics.rows, queue, [=] LOCKSTEP_DEVICE(int64_t index) {
    const int64_t width = gain.columns;
    const auto count = static_cast<float>(width);
    const View x = segment(in, index, width), gradient = segment(gradients, index, width);
    const View y = segment(out, index, width), residual = segment(residuals, index, width);
    const float mean = at<float>(statistics, index, 0);
    const float inverse = at<float>(statistics, index, 1);
    const auto scaled = [&](int64_t c) { return load(gradient, 0, c) * load(gain, 0, c); };
    const auto unit = [&](int64_t c) { return normalized(load(x, 0, c), mean, inverse); };
    const float mean_scaled = centered ? row_sum<float>(width, scaled) / count : 0;
    const float mean_aligned = row_sum<float>(width, [&](int64_t c) { return scaled(c) * unit(c); }) / count;
    for (int64_t c = lane_index(); c < width; c += kWarp) {
      const float own = norm_gradient(scaled(c), unit(c), mean_scaled, mean_aligned, inverse);
      store(y, 0, c, residual ? own + load(residual, 0, c) : own);
    }
  });
}

void execute(const ColumnSum& op, Queue& queue) {
  const View out = view_of(op.out), terms = view_of(op.terms), x = view_of(op.x), statistics = view_of(op.statistics);
  const int64_t width = out.columns;
  const int64_t segments = op.terms.size() / width;
  const View sums = queue.take_matrix(Type::fp32, divide_up(segments, kRowBlock), width);
  for_elements(sums.rows, width, queue, [=] LOCKSTEP_DEVICE(int64_t block, int64_t c) {
    float sum = 0;
    for (int64_t r = block * kRowBlock; r < least((block + 1) * kRowBlock, segments); ++r) {
      const float term = load(segment(terms, r, width), 0, c);
      sum += x ? term * normalized(load(segment(x, r, width), 0, c), at<float>(statistics, r, 0),
                                   at<float>(statistics, r, 1))
               : term;
    }
    at<float>(sums, block, c) = sum;
  });
  for_elements(1, width, queue, [=] LOCKSTEP_DEVICE(int64_t, int64_t c) {
    float total = 0;
    for (int64_t block = 0; block < sums.rows; ++block) total += at<float>(sums, block, c);
    store(out, 0, c, total);
  });
}

template <class Functor>
struct Mapped {
  View out, a, b, c;

  LOCKSTEP_DEVICE void operator()(int64_t i, int64_t j) const {
    store(out, i, j, Functor()(load(a, i, j), b ? load(b, i, j) : 0, c ? load(c, i, j) : 0));
  }
};

void execute(const Map& op, Queue& queue) {
  with_functor(op.function, [&](auto functor) {
    for_elements(op.out.rows, op.out.columns, queue,
                 Mapped<decltype(functor)>{view_of(op.out), view_of(op.a), view_of(op.b), view_of(op.c)});
  });
}

void execute(const Dropout& op, Queue& queue) {
  const View out = view_of(op.out), x = view_of(op.x), residual = view_of(op.residual), scalars = view_of(op.scalars);
  const DropoutSite dropout = op.dropout;
  for_elements(out.rows, out.columns, queue, [=] LOCKSTEP_DEVICE(int64_t r, int64_t c) {
    const float kept = load(x, r, c) * dropout_factor(dropout, scalars, r, c);
    store(out, r, c, residual ? kept + load(residual, r, c) : kept);
  });
}

void execute(const Rope& op, Queue& queue) {
  const View out = view_of(op.out), x = view_of(op.x), angles = view_of(op.angles);
  const float turn = op.inverse ? -1 : 1;
  for_elements(out.rows, out.columns / 2, queue, [=] LOCKSTEP_DEVICE(int64_t r, int64_t pair) {
    const int64_t half = angles.columns / 2;
    const int64_t c = pair / half * 2 * half + pair % half;
    const float cosine = at<float>(angles, r % angles.rows, pair % half);
    const float sine = at<float>(angles, r % angles.rows, half + pair % half);
    const float low = load(x, r, c), high = load(x, r, c + half);
    store(out, r, c, rotated(low, high, cosine, sine * -turn));
    store(out, r, c + half, rotated(high, low, cosine, sine * turn));
  });
}

namespace {

/// A vocabulary is too long for one warp, so a row gets a block, whose warps take its blocks of the sum in turn.
struct CrossEntropyKernel {
  static constexpr int kThreads = 256;
  static constexpr int kWarps = kThreads / kWarp;
  struct Shared {
    float largest[kWarps];
    float sums[kBlock];
  };

  View gradient, losses, logits, targets, scalars;

  LOCKSTEP_DEVICE float row_maximum(Shared& shared, int64_t row) const {
    float largest = -kInfinity;
    for (int64_t c = thread_index(); c < logits.columns; c += kThreads)
      largest = maximum(largest, load(logits, row, c));
    largest = largest_of_lanes(largest);
    if (lane_index() == 0) shared.largest[thread_index() / kWarp] = largest;
    barrier();
    return largest_of_lanes(shared.largest[lane_index() % kWarps]);
  }

  LOCKSTEP_DEVICE void operator()(Shared& shared) const {
    const int64_t row = block_index();
    const int64_t width = logits.columns;
    const int32_t target = at<int32_t>(targets, row);
    const float largest = row_maximum(shared, row);
    // Read before the barrier, since the gradient may overwrite the logits after it.
    const float margin = target < 0 ? 0 : largest - load(logits, row, target);
    const auto e = [&](int64_t c) { return exp(load(logits, row, c) - largest); };
    for (int64_t block = thread_index() / kWarp; block < block_count(width); block += kWarps) {
      const float sum = block_sum<float>(block * kBlock, least((block + 1) * kBlock, width), e);
      if (lane_index() == 0) shared.sums[block] = sum;
    }
    barrier();
    const float sum = block_sum<float>(0, block_count(width), [&](int64_t block) { return shared.sums[block]; });
    if (thread_index() == 0) at<float>(losses, row) = target < 0 ? 0 : static_cast<float>(portable::log(sum)) + margin;
    if (!gradient) return;
    const float scale = held_in<MicrobatchScalars>(scalars).loss_gradient;
    const float inverse = 1 / sum;
    for (int64_t c = thread_index(); c < width; c += kThreads) {
      store(gradient, row, c, target < 0 ? 0 : (e(c) * inverse - (c == target ? 1.F : 0.F)) * scale);
    }
  }
};

}  // namespace

void execute(const CrossEntropy& op, Queue& queue) {
  launch(CrossEntropyKernel{view_of(op.gradient), view_of(op.losses), view_of(op.logits), view_of(op.targets),
                            view_of(op.scalars)},
         op.logits.rows, queue);
}

}  // namespace lockstep::gpu
