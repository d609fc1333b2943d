// The ops over the flat parameter space: fixed-point sums, their checks, AdamW and digests. They work block by block
// in 64-bit lanes, and finish a ragged end with the scalar functions.

using Longs = hn::Repartition<uint64_t, Floats>;
using SignedLongs = hn::Repartition<int64_t, Floats>;
using Doubles = hn::Repartition<double, Floats>;
using HalfFloats = hn::Rebind<float, Doubles>;
using Long = hn::Vec<Longs>;
inline constexpr int64_t kLongLanes = kLanes / 2;

HWY_INLINE Long multiply_low_halves(Long a, Long b) {
  return hn::MulEven(hn::BitCast(Words(), a), hn::BitCast(Words(), b));
}
HWY_INLINE Long swap_halves(Long x) { return hn::BitCast(Longs(), hn::Shuffle2301(hn::BitCast(Words(), x))); }

inline constexpr int kMixedAbreast = 4;

/// The sum of `mix` of each. The rounds go abreast.
HWY_INLINE Long mix_and_add(Long (&x)[kMixedAbreast]) {
#pragma GCC unroll 3
  for (const uint64_t factor : kMixFactors) {
#pragma GCC unroll 4
    for (Long& one : x) one = swap_halves(hn::Xor(one, multiply_low_halves(one, hn::Set(Longs(), factor))));
  }
  return hn::Add(hn::Add(x[0], x[1]), hn::Add(x[2], x[3]));
}

HWY_INLINE Long index_keys(int64_t first_index) {
  std::array<uint64_t, kLongLanes> keys{};
  for (int64_t lane = 0; lane < kLongLanes; ++lane) keys[lane] = index_key(first_index + lane);
  return hn::LoadU(Longs(), keys.data());
}

HWY_INLINE Long next_keys(Long keys) { return hn::Add(keys, hn::Set(Longs(), kIndexStride * kLongLanes)); }

/// Not SumOfLanes: under g++ its AVX-512 form adds signed integers, which may not wrap.
HWY_INLINE uint64_t add_lanes(Long x) {
  std::array<uint64_t, kLongLanes> lanes{};
  hn::StoreU(x, Longs(), lanes.data());
  return std::accumulate(lanes.begin(), lanes.end(), uint64_t{0});
}

/// A checksum in two 64-bit halves a lane. `fold` must come before they can overflow.
class LaneChecksum {
 public:
  /// With 24-bit weights and 32-bit halves, a lane has room for 256 terms.
  static constexpr int64_t kElementsPerFold = kLongLanes << (32 - kChecksumWeightBits);

  HWY_INLINE LaneChecksum() : low_(hn::Zero(Longs())), high_(hn::Zero(SignedLongs())) {}

  HWY_INLINE void add(Long keys, Long values) {
    const hn::RebindToSigned<Floats> signed_words;
    const Long scrambled = hn::ShiftRight<20>(multiply_low_halves(keys, swap_halves(keys)));
    const Long weights =
        hn::Or(hn::And(scrambled, hn::Set(Longs(), (1 << kChecksumWeightBits) - 1)), hn::Set(Longs(), 1));
    low_ = hn::Add(low_, multiply_low_halves(values, weights));
    high_ =
        hn::Add(high_, hn::MulEven(hn::BitCast(signed_words, swap_halves(values)), hn::BitCast(signed_words, weights)));
  }

  HWY_INLINE Int128 fold() const {
    std::array<uint64_t, kLongLanes> low{};
    std::array<int64_t, kLongLanes> high{};
    hn::StoreU(low_, Longs(), low.data());
    hn::StoreU(high_, SignedLongs(), high.data());
    Int128 total = 0;
    for (int64_t lane = 0; lane < kLongLanes; ++lane) total += Int128{high[lane]} * (int64_t{1} << 32) + low[lane];
    return total;
  }

 private:
  Long low_;
  hn::Vec<SignedLongs> high_;
};

/// The checksum of `count` values, where `value(i)` gives a vector of them and `count` is a multiple of kLongLanes.
template <class Values>
HWY_INLINE HWY_FLATTEN Int128 checksum_lanes(int64_t first_index, int64_t count, const Values& value) {
  Int128 total = 0;
  Long keys = index_keys(first_index);
  for (int64_t first = 0; first < count; first += LaneChecksum::kElementsPerFold) {
    LaneChecksum checksum;
    const int64_t end = std::min(count, first + LaneChecksum::kElementsPerFold);
    for (int64_t i = first; i < end; i += kLongLanes, keys = next_keys(keys)) checksum.add(keys, value(i));
    total += checksum.fold();
  }
  return total;
}

/// The ordered sum of a block's squares. `lanes(i)` gives a vector of doubles, and `one(i)` a single one.
template <class Lanes, class One>
HWY_INLINE HWY_FLATTEN double sum_of_squares(int64_t count, const Lanes& lanes, const One& one) {
  constexpr int64_t kVectors = kPartials / kLongLanes;
  hn::Vec<Doubles> sums[kVectors];
  for (auto& sum : sums) sum = hn::Zero(Doubles());
  int64_t i = 0;
  for (; i + kPartials <= count; i += kPartials) {
#pragma GCC unroll 16
    for (int64_t p = 0; p < kVectors; ++p) {
      const auto x = lanes(i + p * kLongLanes);
      sums[p] = hn::Add(sums[p], hn::Mul(x, x));
    }
  }
  std::array<double, kPartials> partials{};
  for (int64_t p = 0; p < kVectors; ++p) hn::StoreU(sums[p], Doubles(), &partials[p * kLongLanes]);
  for (; i < count; ++i) partials[i % kPartials] += one(i) * one(i);
  return scalar::add_by_halving(partials);
}

/// A vector's even and odd elements are the halves of its 64-bit lanes.
inline Digest digest_floats(const float* values, int64_t count, int64_t first_index) {
  constexpr int64_t kVectors = kMixedAbreast / 2;
  const Long stride = hn::Set(Longs(), kIndexStride);
  Long keys = hn::Add(index_keys(first_index), hn::Sub(index_keys(0), stride));
  Long sum = hn::Zero(Longs());
  int64_t i = 0;
  for (; i + kVectors * kLanes <= count; i += kVectors * kLanes) {
    Long terms[2 * kVectors];
#pragma GCC unroll 2
    for (int64_t v = 0; v < kVectors; ++v) {
      const Long pairs = hn::BitCast(Longs(), canonical_words(Whole{i + v * kLanes}.load(values)));
      terms[2 * v] = hn::Xor(keys, hn::And(pairs, hn::Set(Longs(), 0xffffffff)));
      terms[2 * v + 1] = hn::Xor(hn::Add(keys, stride), hn::ShiftRight<32>(pairs));
      keys = hn::Add(keys, hn::Set(Longs(), kIndexStride * kLanes));
    }
    sum = hn::Add(sum, mix_and_add(terms));
  }
  return add_lanes(sum) + digest_of({values + i, values + count}, first_index + i);
}

/// What one block adds to a tally.
struct BlockTally {
  Int128 checksum;
  Digest digest;
  int64_t out_of_range;
};

inline Tally add_up(const BlockTally* blocks, int64_t count) {
  Tally tally;
  Int128 checksum = 0;
  for (int64_t block = 0; block < count; ++block) {
    checksum += blocks[block].checksum;
    tally.digest += blocks[block].digest;
    tally.out_of_range += blocks[block].out_of_range;
  }
  tally.set_checksum(checksum);
  return tally;
}

/// Calls `body(block, first, count)` for each of blocks [first_block, end_block) of `size` elements.
template <class Body>
HWY_INLINE void for_blocks(int64_t first_block, int64_t end_block, int64_t size, const Body& body) {
  for (int64_t block = first_block; block < end_block; ++block) {
    body(block, block * kBlock, std::min(kBlock, size - block * kBlock));
  }
}

/// Rounds values that are all in range, contributes them, and returns their checksum.
inline Int128 contribute(const float* x, int64_t count, int64_t first_index, double unit, Contribution contribution,
                         int64_t* accumulator) {
  const int64_t whole = count / kLongLanes * kLongLanes;
  auto* sums = reinterpret_cast<uint64_t*>(accumulator);
  Int128 checksum = checksum_lanes(first_index, whole, [&](int64_t i) {
    const auto shift = hn::Set(Doubles(), kRoundingShift);
    const auto shifted =
        hn::MulAdd(hn::PromoteTo(Doubles(), hn::LoadU(HalfFloats(), x + i)), hn::Set(Doubles(), unit), shift);
    const Long fixed = hn::Sub(hn::BitCast(Longs(), shifted), hn::BitCast(Longs(), shift));
    if (contribution == Contribution::first) hn::StoreU(fixed, Longs(), sums + i);
    if (contribution == Contribution::further)
      hn::StoreU(hn::Add(hn::LoadU(Longs(), sums + i), fixed), Longs(), sums + i);
    return fixed;
  });
  for (int64_t i = whole; i < count; ++i) {
    const int64_t fixed = to_fixed_point(x[i], unit);
    if (contribution == Contribution::first) accumulator[i] = fixed;
    if (contribution == Contribution::further) accumulator[i] = wrapping_add(accumulator[i], fixed);
    checksum += checksum_term(first_index + i, fixed);
  }
  return checksum;
}

/// Replaces what is out of range by 0, and counts it.
inline int64_t drop_out_of_range(float* x, int64_t count) {
  int64_t dropped = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (in_gradient_range(x[i])) continue;
    x[i] = 0;
    ++dropped;
  }
  return dropped;
}

inline void execute(const Accumulate& op, Workers& workers) {
  const auto scalars = struct_in<MicrobatchScalars>(op.scalars);
  const Tensor flat = op.gradient.reshaped(1, op.gradient.size());
  const int64_t blocks = block_count(flat.size());
  auto* tallies = workers.shared().take<BlockTally>(blocks);
  auto* squares = workers.shared().take<double>(blocks);
  workers.for_ranges(blocks, flat.size() * 4, [&](int64_t first_block, int64_t end_block, Scratch& scratch) {
    const Window gradient(flat, kBlock, scratch);
    float* copy = scratch.take(kBlock);
    for_blocks(first_block, end_block, flat.size(), [&](int64_t block, int64_t first, int64_t count) {
      const float* scaled = gradient.read(0, first, count);
      auto* accumulator = op.accumulator ? op.accumulator.at<int64_t>(0, first) : nullptr;
      const auto unscale = [&] {
        for_lanes(count, [&](auto at) { at.store(copy, at.load(scaled) * F(scalars.unscale)); });
        return copy;
      };
      const float* x = scalars.unscale == 1 ? scaled : unscale();
      tallies[block].digest = digest_floats(x, count, op.first_index + first);
      squares[block] = sum_of_squares(
          count, [&](int64_t i) { return hn::PromoteTo(Doubles(), hn::LoadU(HalfFloats(), x + i)); },
          [&](int64_t i) { return static_cast<double>(x[i]); });
      // No element can be out of range if the squares of all of them are not.
      const bool is_in_range = squares[block] < kGradientLimit * kGradientLimit;
      tallies[block].out_of_range = is_in_range ? 0 : drop_out_of_range(unscale(), count);
      tallies[block].checksum = contribute(is_in_range ? x : copy, count, op.first_index + first,
                                           fixed_point_unit(op.fraction_bits), scalars.contribution, accumulator);
    });
  });
  Tally tally = add_up(tallies, blocks);
  tally.squares = canonical_double(scalar::sum_of_blocks(squares, blocks));
  put_struct(op.tally, tally);
}

inline BlockTally check_block(const int64_t* values, int64_t count, int64_t first_index, bool with_digest) {
  const auto load = [&](int64_t i) { return hn::BitCast(Longs(), hn::LoadU(SignedLongs(), values + i)); };
  const int64_t whole = count / kLongLanes * kLongLanes;
  BlockTally tally{checksum_lanes(first_index, whole, load), 0, 0};
  for (int64_t i = whole; i < count; ++i) tally.checksum += checksum_term(first_index + i, values[i]);
  if (!with_digest) return tally;
  Long keys = index_keys(first_index);
  Long sum = hn::Zero(Longs());
  int64_t i = 0;
  while (i + kMixedAbreast * kLongLanes <= count) {
    Long terms[kMixedAbreast];
#pragma GCC unroll 4
    for (Long& term : terms) {
      term = hn::Xor(keys, load(i));
      keys = next_keys(keys);
      i += kLongLanes;
    }
    sum = hn::Add(sum, mix_and_add(terms));
  }
  tally.digest = add_lanes(sum);
  for (; i < count; ++i) tally.digest += digest_term(first_index + i, values[i]);
  return tally;
}

inline void execute(const CheckSum& op, Workers& workers) {
  const int64_t blocks = block_count(op.values.size());
  auto* tallies = workers.shared().take<BlockTally>(blocks);
  workers.for_ranges(blocks, op.values.size() * 2, [&](int64_t first_block, int64_t end_block, Scratch&) {
    for_blocks(first_block, end_block, op.values.size(), [&](int64_t block, int64_t first, int64_t count) {
      const auto* values = op.values.at<int64_t>(0, first);
      tallies[block] = check_block(values, count, op.first_index + first, static_cast<bool>(op.squares));
      if (!op.squares) return;
      *op.squares.at<double>(0, block) = sum_of_squares(
          count, [&](int64_t i) { return hn::ConvertTo(Doubles(), hn::LoadU(SignedLongs(), values + i)); },
          [&](int64_t i) { return static_cast<double>(values[i]); });
    });
  });
  put_struct(op.tally, add_up(tallies, blocks));
}

inline void execute(const Total& op, Workers& workers) {
  auto* terms = workers.shared().take<double>(op.terms.size());
  std::copy_n(op.terms.at<double>(), op.terms.size(), terms);
  *op.out.at<double>() = scalar::sum_of_blocks(terms, op.terms.size()) + 0.0;
}

inline void update_range(const AdamW& op, const AdamScalars scalars, float decay, int64_t first, int64_t end) {
  const auto* sum = op.sum.at<int64_t>();
  auto* weights = op.weights.at<float>();
  auto* ms = op.m.at<float>();
  auto* vs = op.v.at<float>();
  const auto half_gradient = [&](int64_t i) {
    const auto value = hn::ConvertTo(Doubles(), hn::LoadU(SignedLongs(), sum + i));
    return hn::DemoteTo(HalfFloats(), hn::Mul(value, hn::Set(Doubles(), scalars.gradient_factor)));
  };
  int64_t i = first;
  for (; i + kLanes <= end; i += kLanes) {
    const Whole at{i};
    F weight = at.load(weights);
    F m = at.load(ms);
    F v = at.load(vs);
    adamw(scalars, F(decay), F(hn::Combine(Floats(), half_gradient(i + kLongLanes), half_gradient(i))), weight, m, v);
    at.store(weights, weight);
    at.store(ms, m);
    at.store(vs, v);
  }
  for (; i < end; ++i) {
    const auto gradient = static_cast<float>(static_cast<double>(sum[i]) * scalars.gradient_factor);
    scalar::adamw(scalars, decay, gradient, weights[i], ms[i], vs[i]);
  }
}

inline void execute(const AdamW& op, Workers& workers) {
  const auto scalars = struct_in<AdamScalars>(op.scalars);
  const int64_t size = op.weights.size();
  workers.for_ranges(block_count(size), size * 4, [&](int64_t first_block, int64_t end_block, Scratch&) {
    const int64_t first = first_block * kBlock;
    const int64_t end = std::min(size, end_block * kBlock);
    const int64_t border = std::clamp(op.decayed, first, end);
    update_range(op, scalars, scalars.decay, first, border);
    update_range(op, scalars, 1, border, end);
  });
}

inline void execute(const TakeDigest& op, Workers& workers) {
  const Tensor rows = op.values.is_dense() ? op.values.reshaped(1, op.values.size()) : op.values;
  const int64_t per_row = block_count(rows.columns);
  const int64_t blocks = rows.rows * per_row;
  auto* digests = workers.shared().take<Digest>(blocks);
  workers.for_ranges(blocks, rows.size(), [&](int64_t first_block, int64_t end_block, Scratch& scratch) {
    const Window values(rows, kBlock, scratch);
    for (int64_t block = first_block; block < end_block; ++block) {
      const int64_t row = block / per_row;
      const int64_t first = block % per_row * kBlock;
      const int64_t count = std::min(kBlock, rows.columns - first);
      digests[block] =
          digest_floats(values.read(row, first, count), count, op.first_index + row * rows.columns + first);
    }
  });
  put_struct(op.out, std::accumulate(digests, digests + blocks, Digest{0}));
}

inline void execute(const RowDigests& op, Workers& workers) {
  const int64_t width = op.values.columns;
  workers.for_ranges(op.values.rows, op.values.size(), [&](int64_t first, int64_t end, Scratch& scratch) {
    const Window values(op.values, width, scratch);
    for (int64_t r = first; r < end; ++r)
      *op.out.at<Digest>(r) = digest_floats(values.read(r, 0, width), width, *op.positions.at<int32_t>(r) * width);
  });
}

inline void execute(const Clear& op, Workers&) { std::memset(op.out.at(), 0, op.out.size() * size_of(op.out.type)); }

inline void execute(const Hold&, Workers&) {}
