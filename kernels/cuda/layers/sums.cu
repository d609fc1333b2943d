// The ops over the flat parameter space. A tally takes one launch: each block of elements gets a block of threads, and
// the last of those to finish adds up what all have found.
#include "kernels/cuda/launch/loops.cuh"
#include "kernels/numbers/digest.h"
#include "kernels/numbers/fixed_point.h"

namespace lockstep::gpu {
namespace {

/// The parts of a tally that add up in any order.
struct Counts {
  Int128 checksum;
  Digest digest;
  int64_t out_of_range;

  LOCKSTEP_DEVICE void operator+=(const Counts& other) {
    checksum += other.checksum;
    digest += other.digest;
    out_of_range += other.out_of_range;
  }
};

/// Field by field, which keeps it in registers.
LOCKSTEP_DEVICE Counts shuffle(const Counts& counts, int mask) {
  const auto low = gpu::shuffle(static_cast<uint64_t>(counts.checksum), mask);
  const auto high = gpu::shuffle(static_cast<int64_t>(counts.checksum >> 64), mask);
  return {Int128{high} << 64 | low, gpu::shuffle(counts.digest, mask), gpu::shuffle(counts.out_of_range, mask)};
}

// digest_term and checksum_weight in 32-bit halves, from an element's index_key. The compiler would widen them all.

LOCKSTEP_DEVICE Digest keyed_digest(uint64_t key, uint64_t bits) {
  constexpr auto kFactors = kMixFactors;
  auto low = static_cast<uint32_t>(key ^ bits), high = static_cast<uint32_t>((key ^ bits) >> 32);
  LOCKSTEP_UNROLL
  for (const uint32_t factor : kFactors) {
    const uint32_t next_low = high ^ __umulhi(low, factor);
    high = low ^ low * factor;
    low = next_low;
  }
  return __double_as_longlong(__hiloint2double(high, low));
}

LOCKSTEP_DEVICE Int128 keyed_checksum(uint64_t key, int64_t value) {
  const auto low = static_cast<uint32_t>(key), high = static_cast<uint32_t>(key >> 32);
  const uint32_t weight = ((low * high >> 20 | __umulhi(low, high) << 12) & ((1 << kChecksumWeightBits) - 1)) | 1;
  return Int128{value} * int64_t{weight};
}

LOCKSTEP_DEVICE void write_tally(const View& out, const Counts& counts, double squares) {
  Tally tally{counts.digest, 0, 0, canonical_double(squares), counts.out_of_range};
  tally.set_checksum(counts.checksum);
  held_in<Tally>(out) = tally;
}

/// A Pass says what is done to the elements:
///   from(first), the same pass for the elements from `first` on;
///   fetch(i), what it needs to read of element i;
///   visit(i, fetched, counts), which adds to the counts and returns the element's square;
///   finish(counts, squares), which writes the result.
template <class Pass>
struct TallyKernel {
  static constexpr int kThreads = 256;
  static constexpr int kWarps = kThreads / kWarp;
  struct Shared {
    Counts of_warps[kWarps];
    double terms[Pass::kSquares ? kBlock : 1];
    uint32_t is_last;
  };

  Pass pass;
  int64_t size;
  int blocks;
  /// An entry for each block. Without `squares`, none are summed.
  View counts, squares;
  uintptr_t arrivals;
  /// The first block also copies one to the other, if they are given.
  View sample, sampled;

  /// Only the first warp gets the sum. Its barrier also publishes `terms`.
  LOCKSTEP_DEVICE static Counts add_threads(Shared& shared, Counts own) {
    own = add_lanes(own);
    if (lane_index() == 0) shared.of_warps[warp_index()] = own;
    barrier();
    return warp_index() == 0 ? add_lanes<kWarps>(shared.of_warps[lane_index() % kWarps]) : own;
  }

  LOCKSTEP_DEVICE double add_terms(const Shared& shared, int count) const {
    if (!Pass::kSquares || !squares) return 0;
    return block_sum<double>(0, count, [&](int i) { return shared.terms[i]; });
  }

  LOCKSTEP_DEVICE void operator()(Shared& shared) const {
    const int64_t first = int64_t{block_index()} * kBlock;
    const auto count = static_cast<int>(least(kBlock, size - first));
    if (sample && first == 0) {
      const int columns = sample.columns, r = thread_index() / columns, c = thread_index() % columns;
      if (r < sample.rows) at<float>(sample, r, c) = load(sampled, r, c);
    }
    const Pass own_pass = pass.from(first);
    Counts own{};
    in_batches<8>(
        thread_index(), count, kThreads, [&](int i) { return own_pass.fetch(i); },
        [&](int i, const auto& fetched) {
          const double square = own_pass.visit(i, fetched, own);
          if constexpr (Pass::kSquares) shared.terms[i] = square;
        });
    own = add_threads(shared, own);
    const double sum = warp_index() == 0 ? add_terms(shared, count) : 0;
    if (thread_index() == 0) {
      at<Counts>(counts, 0, block_index()) = own;
      if (squares) at<double>(squares, 0, block_index()) = sum;
      if (blocks == 1) pass.finish(own, sum);
      shared.is_last = blocks > 1 && arrives_last(arrivals, blocks);
    }
    barrier();
    if (shared.is_last != 0) add_blocks(shared);
  }

  LOCKSTEP_DEVICE void add_blocks(Shared& shared) const {
    Counts own{};
    in_batches<4>(
        thread_index(), blocks, kThreads, [&](int block) { return at<Counts>(counts, 0, block); },
        [&](int, const Counts& fetched) { own += fetched; });
    const int groups = Pass::kSquares && squares ? block_count(blocks) : 0;
    for (int group = warp_index(); group < groups; group += kWarps) {
      const auto sum = block_sum<double>(group * kBlock, least<int>((group + 1) * kBlock, blocks),
                                         [&](int block) { return at<double>(squares, 0, block); });
      if (lane_index() == 0) shared.terms[group] = sum;
    }
    own = add_threads(shared, own);
    if (warp_index() != 0) return;
    const double total = add_terms(shared, groups);
    if (lane_index() == 0) pass.finish(own, total);
  }
};

template <class Pass>
void tally(const Pass& pass, int64_t size, const View& squares, Queue& queue, const Map& sample = {}) {
  const int blocks = narrow<int>(std::max<int64_t>(block_count(size), 1));
  launch(TallyKernel<Pass>{pass, size, blocks, queue.take_array<Counts>(blocks), squares, queue.arrivals,
                           view_of(sample.out), view_of(sample.a)},
         blocks, queue);
}

template <Type T>
struct Accumulation {
  static constexpr bool kSquares = true;
  struct Fetched {
    float gradient;
    int64_t held;
  };

  View out, accumulator, gradient, scalars;
  int64_t first_index;
  double unit;
  MicrobatchScalars given{};

  LOCKSTEP_DEVICE Accumulation from(int64_t first) const {
    return {out,  accumulator.moved(first),           gradient.moved(first), scalars, first_index + first,
            unit, held_in<MicrobatchScalars>(scalars)};
  }
  LOCKSTEP_DEVICE Fetched fetch(int i) const {
    return {element_as(T, gradient, i),
            given.contribution == Contribution::further ? at<int64_t>(accumulator, 0, i) : 0};
  }
  LOCKSTEP_DEVICE double visit(int i, const Fetched& fetched, Counts& counts) const {
    const float x = fetched.gradient * given.unscale;
    const int64_t fixed = to_fixed_point(in_gradient_range(x) ? x : 0, unit);
    const uint64_t key = index_key(first_index + i);
    counts += {keyed_checksum(key, fixed), keyed_digest(key, canonical_bits(x)), in_gradient_range(x) ? 0 : 1};
    if (given.contribution != Contribution::none) at<int64_t>(accumulator, 0, i) = wrapping_add(fetched.held, fixed);
    return static_cast<double>(x) * x;
  }
  LOCKSTEP_DEVICE void finish(const Counts& counts, double squares) const { write_tally(out, counts, squares); }
};

template <bool WithNorm>
struct Checksumming {
  static constexpr bool kSquares = WithNorm;

  View out, values;
  int64_t first_index;

  LOCKSTEP_DEVICE Checksumming from(int64_t first) const { return {out, values.moved(first), first_index + first}; }
  LOCKSTEP_DEVICE int64_t fetch(int i) const { return at<int64_t>(values, 0, i); }
  LOCKSTEP_DEVICE double visit(int i, int64_t value, Counts& counts) const {
    const uint64_t key = index_key(first_index + i);
    counts += {keyed_checksum(key, value), WithNorm ? keyed_digest(key, value) : 0, 0};
    return static_cast<double>(value) * static_cast<double>(value);
  }
  /// The blocks' squares are an output of their own, and are added up once all ranges have them.
  LOCKSTEP_DEVICE void finish(const Counts& counts, double) const { write_tally(out, counts, 0); }
};

template <Type T, bool Dense>
struct Digesting {
  static constexpr bool kSquares = false;

  View out, values;
  int64_t first_index;
  Divisor columns;
  uint32_t first_column = 0;

  LOCKSTEP_DEVICE Digesting from(int64_t first) const {
    if (Dense) return {out, values.moved(first), first_index + first, columns};
    const int64_t row = first / values.columns;
    return {out, values.moved(row * values.row_stride), first_index + first, columns,
            static_cast<uint32_t>(first - row * values.columns)};
  }
  LOCKSTEP_DEVICE float fetch(int i) const {
    if (Dense) return element_as(T, values, i);
    return load(values, columns.quotient(first_column + i), columns.remainder(first_column + i));
  }
  LOCKSTEP_DEVICE double visit(int i, float value, Counts& counts) const {
    counts.digest += keyed_digest(index_key(first_index + i), canonical_bits(value));
    return 0;
  }
  LOCKSTEP_DEVICE void finish(const Counts& counts, double) const { held_in<Digest>(out) = counts.digest; }
};

}  // namespace

bool can_ride(const Map& sample, const Accumulate& op) {
  return sample.function == Function::copy && sample.out.type == Type::fp32 && sample.a.buffer == op.gradient.buffer &&
         sample.out.size() <= TallyKernel<Accumulation<Type::fp32>>::kThreads &&
         sample.out.buffer != op.gradient.buffer && sample.out.buffer != op.tally.buffer;
}

void execute(const Accumulate& op, Queue& queue, const Map& sample) {
  const View squares = queue.take_matrix(Type::fp64, 1, block_count(op.gradient.size()));
  with_type(op.gradient.type, [&]<Type T>() {
    tally(Accumulation<T>{view_of(op.tally), view_of(op.accumulator),
                          view_of(op.gradient.reshaped(1, op.gradient.size())), view_of(op.scalars), op.first_index,
                          fixed_point_unit(op.fraction_bits)},
          op.gradient.size(), squares, queue, sample);
  });
}

void execute(const CheckSum& op, Queue& queue) {
  const View out = view_of(op.tally), values = view_of(op.values);
  if (!op.squares) return tally(Checksumming<false>{out, values, op.first_index}, op.values.size(), {}, queue);
  tally(Checksumming<true>{out, values, op.first_index}, op.values.size(), view_of(op.squares), queue);
}

void execute(const TakeDigest& op, Queue& queue) {
  const View out = view_of(op.out), values = view_of(op.values);
  if (!op.values.is_dense()) {
    return tally(Digesting<Type::fp32, false>{out, values, op.first_index, Divisor(values.columns)}, op.values.size(),
                 {}, queue);
  }
  with_type(values.type, [&]<Type T>() {
    tally(Digesting<T, true>{out, values, op.first_index, Divisor(1)}, op.values.size(), {}, queue);
  });
}

void execute(const Total& op, Queue& queue) {
  const View out = view_of(op.out), terms = view_of(op.terms);
  const int count = narrow<int>(terms.columns);
  const View sums = queue.take_matrix(Type::fp64, 1, block_count(count));
  for_rows(sums.columns, queue, [=] __device__(int block) {
    const auto sum = block_sum<double>(block * kBlock, least<int>((block + 1) * kBlock, count),
                                       [&](int i) { return at<double>(terms, 0, i); });
    if (lane_index() == 0) at<double>(sums, 0, block) = sum;
  });
  for_rows(1, queue, [=] __device__(int) {
    const auto total = block_sum<double>(0, sums.columns, [&](int block) { return at<double>(sums, 0, block); });
    if (lane_index() == 0) at<double>(out) = total;
  });
}

void execute(const RowMoments& op, Queue& queue) {
  const View out = view_of(op.out), x = view_of(op.x), weights = view_of(op.weights);
  // Sum `which` of a row has this term at `column`.
  const auto term = [=] __device__(int64_t row, int64_t column, int64_t which) {
    const double value = load(x, row, column);
    return value * (which == 1 ? value : weights ? at<double>(weights, column) : 1);
  };
  if (x.column_stride == 1) {
    for_rows(2 * x.rows, queue, [=] __device__(int64_t i) {
      const auto sum = block_sum<double>(0, x.columns, [&](int column) { return term(i / 2, column, i % 2); });
      if (lane_index() == 0) at<double>(out, i / 2, i % 2) = canonical_double(sum);
    });
    return;
  }
  for_elements<64>(2, x.rows, queue, [=] __device__(int64_t which, int64_t row) {
    double sum = 0;
    for (int64_t column = 0; column < x.columns; ++column) sum += term(row, column, which);
    at<double>(out, row, which) = canonical_double(sum);
  });
}

void execute(const AdamW& op, Queue& queue) {
  const View weights = view_of(op.weights), m = view_of(op.m), v = view_of(op.v), sum = view_of(op.sum),
             scalars = view_of(op.scalars);
  const int64_t decayed = op.decayed;
  for_elements(1, weights.columns, queue, [=] __device__(int64_t, int64_t i) {
    const auto given = held_in<AdamScalars>(scalars);
    const auto gradient = static_cast<float>(static_cast<double>(at<int64_t>(sum, 0, i)) * given.gradient_factor);
    float weight = at<float>(weights, 0, i), first = at<float>(m, 0, i), second = at<float>(v, 0, i);
    adamw(given, i < decayed ? given.decay : 1.F, gradient, weight, first, second);
    at<float>(weights, 0, i) = weight;
    at<float>(m, 0, i) = first;
    at<float>(v, 0, i) = second;
  });
}

}  // namespace lockstep::gpu
