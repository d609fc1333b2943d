// Norms, their gradients, and the sums down columns that make the gradients of gains and biases.
#include "kernels/cuda/launch/loops.cuh"

namespace lockstep::gpu {
namespace {

/// Loads that a thread has under way at once, for each operand.
constexpr int kBatch = 4;

/// Finds the segments of tensors whose rows each hold the same number of them.
struct Segments {
  Segments(int64_t columns, int64_t width) : in_row(columns / width), width(narrow<int>(width)) {}

  /// Segment `index`, as a view of one row.
  LOCKSTEP_DEVICE View of(const View& view, uint32_t index) const {
    return view.moved(in_row.quotient(index) * view.row_stride + in_row.remainder(index) * width);
  }

  Divisor in_row;
  int width;
};

template <class Packs>
LOCKSTEP_DEVICE int first_own_column() {
  return lane_index() % (kPartials / Packs::kWidth) * Packs::kWidth;
}

template <class Packs>
struct NormRow {
  View out, statistics, in, gain, bias;
  Segments segments;
  bool centered;
  float epsilon;

  struct Operands {
    PackOf<Packs> x, gain, bias;
  };

  LOCKSTEP_DEVICE void operator()(uint32_t index) const {
    const View x = segments.of(in, index), y = segments.of(out, index);
    const auto mean_of = [&](const auto& term) {
      const auto fetch = [&](int c) { return Packs::load(x, 0, c); };
      return row_sum<float, Packs::kWidth, kBatch>(segments.width, fetch, term) / static_cast<float>(segments.width);
    };
    const float mean = centered ? mean_of([](const PackOf<Packs>& pack, int i) { return pack[i]; }) : 0;
    const float variance = mean_of([&](const PackOf<Packs>& p, int i) { return (p[i] - mean) * (p[i] - mean); });
    const float inverse = 1 / sqrt(variance + epsilon);
    in_batches<2>(
        first_own_column<Packs>(), segments.width, kPartials,
        [&](int c) {
          return Operands{Packs::load(x, 0, c), Packs::load(gain, 0, c), load_if_given<Packs>(bias, 0, c)};
        },
        [&](int c, const Operands& p) {
          Packs::store(y, 0, c, [&](int i) { return fma(normalized(p.x[i], mean, inverse), p.gain[i], p.bias[i]); });
        });
    if (first_own_column<Packs>() != 0) return;
    at<float>(statistics, index, 0) = mean;
    at<float>(statistics, index, 1) = inverse;
  }
};

/// The two sums along a row that a norm's gradient needs.
struct GradientSums {
  float scaled, aligned;

  LOCKSTEP_DEVICE void operator+=(const GradientSums& other) {
    scaled += other.scaled;
    aligned += other.aligned;
  }
};

template <class Packs>
struct NormBackwardRow {
  View out, gradients, in, statistics, gain, residuals;
  Segments segments;
  bool centered;

  struct Operands {
    PackOf<Packs> gradient, x, gain, residual;
  };

  LOCKSTEP_DEVICE void operator()(uint32_t index) const {
    const View x = segments.of(in, index), gradient = segments.of(gradients, index);
    const View y = segments.of(out, index), residual = segments.of(residuals, index);
    const float mean = at<float>(statistics, index, 0), inverse = at<float>(statistics, index, 1);
    const auto fetch = [&](int c) {
      return Operands{Packs::load(gradient, 0, c), Packs::load(x, 0, c), Packs::load(gain, 0, c),
                      load_if_given<Packs>(residual, 0, c)};
    };
    const auto scaled = [](const Operands& p, int i) { return p.gradient[i] * p.gain[i]; };
    const auto unit = [&](const Operands& p, int i) { return normalized(p.x[i], mean, inverse); };
    const auto sums =
        row_sum<GradientSums, Packs::kWidth, kBatch>(segments.width, fetch, [&](const Operands& p, int i) {
          return GradientSums{scaled(p, i), scaled(p, i) * unit(p, i)};
        });
    const auto count = static_cast<float>(segments.width);
    const float mean_scaled = centered ? sums.scaled / count : 0, mean_aligned = sums.aligned / count;
    in_batches<kBatch>(first_own_column<Packs>(), segments.width, kPartials, fetch, [&](int c, const Operands& p) {
      Packs::store(y, 0, c, [&](int i) {
        const float own = norm_gradient(scaled(p, i), unit(p, i), mean_scaled, mean_aligned, inverse);
        return residual ? own + p.residual[i] : own;
      });
    });
  }
};

/// A thread adds one pack of columns down one block of rows. A block of threads has some of those in a strip of
/// columns, and the last of the strip to finish adds up all its blocks of rows. There are few threads in all, and small
/// blocks spread them over the multiprocessors.
template <class Packs, bool Weighted>
struct ColumnSumKernel {
  static constexpr int kThreads = 64;
  static constexpr int kBlocksAtOnce = 4;
  static constexpr int kAcross = 8, kDown = kThreads / kAcross;
  static constexpr int kStrip = kAcross * Packs::kWidth;
  struct Shared {
    uint32_t is_last;
  };

  View out, sums, terms, x, statistics;
  Segments segments;
  int count;
  int first_strip;
  Divisor strips;
  uint32_t blocks_in_strip;
  uintptr_t arrivals;

  LOCKSTEP_DEVICE void operator()(Shared& shared) const {
    const int strip = strips.remainder(block_index()), first_column = (first_strip + strip) * kStrip;
    const int block = strips.quotient(block_index()) * kDown + thread_index() / kAcross;
    if (const int c = first_column + thread_index() % kAcross * Packs::kWidth; block < sums.rows && c < segments.width)
      add_rows(block, c);
    barrier();
    if (thread_index() == 0) shared.is_last = arrives_last(arrivals + strip * sizeof(uint32_t), blocks_in_strip);
    barrier();
    if (const int c = first_column + thread_index();
        shared.is_last != 0 && thread_index() < kStrip && c < segments.width)
      add_blocks(c);
  }

  LOCKSTEP_DEVICE void add_blocks(int c) const {
    float total = 0;
    const auto fetch = [&](int block) { return at<float>(sums, block, c); };
    const auto add = [&](int, float sum) { total += sum; };
    const int in_long_batches = sums.rows / 64 * 64;
    in_batches<64>(0, in_long_batches, 1, fetch, add);
    in_batches<4>(in_long_batches, sums.rows, 1, fetch, add);
    store(out, 0, c, total);
  }

  LOCKSTEP_DEVICE void add_rows(int block, int c) const {
    struct Operands {
      PackOf<Packs> term, x;
      float mean, inverse;
    };
    const auto fetch = [&](int r) {
      Operands p{Packs::load(segments.of(terms, r), 0, c)};
      if constexpr (Weighted) {
        p.x = Packs::load(segments.of(x, r), 0, c);
        p.mean = at<float>(statistics, r, 0);
        p.inverse = at<float>(statistics, r, 1);
      }
      return p;
    };
    float own[Packs::kWidth] = {};
    const auto first = static_cast<int>(block * kRowBlock);
    in_batches<8>(first, least<int>(first + kRowBlock, count), 1, fetch, [&](int, const Operands& p) {
      LOCKSTEP_UNROLL
      for (int i = 0; i < Packs::kWidth; ++i)
        own[i] += Weighted ? p.term[i] * normalized(p.x[i], p.mean, p.inverse) : p.term[i];
    });
    Packs::Floats::store(sums, block, c, [&](int i) { return own[i]; });
  }
};

}  // namespace

void execute(const Norm& op, Queue& queue) {
  const View out = view_of(op.out), x = view_of(op.x), gain = view_of(op.gain), bias = view_of(op.bias);
  with_packs(vector_type({out, x, gain, bias}, {}, gain.columns), [&]<class Packs>(Packs) {
    for_rows<kPartials / Packs::kWidth>(op.statistics.rows, queue,
                                        NormRow<Packs>{out, view_of(op.statistics), x, gain, bias,
                                                       Segments(x.columns, gain.columns), op.centered, op.epsilon});
  });
}

void execute(const NormBackward& op, Queue& queue) {
  const View out = view_of(op.out), gradient = view_of(op.gradient), x = view_of(op.x), gain = view_of(op.gain),
             residual = view_of(op.residual);
  with_packs(vector_type({out, gradient, x, gain, residual}, {}, gain.columns), [&]<class Packs>(Packs) {
    for_rows<kPartials / Packs::kWidth>(op.statistics.rows, queue,
                                        NormBackwardRow<Packs>{out, gradient, x, view_of(op.statistics), gain, residual,
                                                               Segments(x.columns, gain.columns), op.centered});
  });
}

void execute(const ColumnSum& op, Queue& queue) {
  const View out = view_of(op.out), terms = view_of(op.terms), x = view_of(op.x);
  const int count = narrow<int>(op.terms.size() / out.columns);
  const View sums = queue.take_matrix(Type::fp32, divide_up(count, kRowBlock), out.columns);
  const auto add = [&]<class Kernel>() {
    const int all_strips = narrow<int>(divide_up(out.columns, Kernel::kStrip));
    const auto blocks = narrow<uint32_t>(divide_up(sums.rows, Kernel::kDown));
    for (int first = 0; first < all_strips; first += Queue::kArrivalWords) {
      const int strips = std::min(all_strips - first, Queue::kArrivalWords);
      launch(Kernel{out, sums, terms, x, view_of(op.statistics), Segments(terms.columns, out.columns), count, first,
                    Divisor(strips), blocks, queue.arrivals},
             int64_t{strips} * blocks, queue);
    }
  };
  with_packs(vector_type({terms, x}, {}, out.columns), [&]<class Packs>(Packs) {
    x ? add.template operator()<ColumnSumKernel<Packs, true>>()
      : add.template operator()<ColumnSumKernel<Packs, false>>();
  });
}

}  // namespace lockstep::gpu
