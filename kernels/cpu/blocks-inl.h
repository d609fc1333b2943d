// Chains of tensor-core blocks on the vector unit. Each lane is one output. The largest exponent of a block is found in
// 16-bit lanes, two vectors of outputs at a time. Each product, which is exact, is then scaled to units of the last
// kept bit, truncated to an integer and added. An output that leaves the range in which FP32 and int32 can do this
// exactly is done again by the scalar function.

using Ints = hn::RebindToSigned<Floats>;
using Shorts = hn::Repartition<int16_t, Floats>;

inline constexpr int kChainRows = HWY_TARGET == HWY_AVX2 ? 2 : 4;
inline constexpr int64_t kChainColumns = 2 * kLanes;
/// Packed at once: the right operand's share stays in the second-level cache, and a strip of the left in the first.
inline constexpr int64_t kChainDepth = 256;
inline constexpr int64_t kChainPanelColumns = 192;
inline constexpr int64_t kChainStripRows = 16;

/// Exponents are biased as FP32's are. That of a zero never wins a maximum, and that of an infinity or NaN always does.
inline constexpr int kExponentOfZero = -4000;
inline constexpr int kExponentOfSpecial = 12000;
/// Between these, scaling is exact, and kChainDepth products cannot overflow.
inline constexpr int kLeastExponent = 127 - 101;
inline constexpr int kMostExponent = 127 + 110;

/// Without Highway's care for values out of range, which takes three more instructions. Such lanes are done again.
HWY_INLINE hn::Vec<Ints> truncate_to_ints(Vector x) {
#if HWY_TARGET == HWY_AVX3
  return hn::Vec<Ints>{_mm512_cvttps_epi32(x.raw)};
#elif HWY_TARGET == HWY_AVX2
  return hn::Vec<Ints>{_mm256_cvttps_epi32(x.raw)};
#else
  return hn::ConvertTo(Ints(), x);
#endif
}

/// In the low 16 bits of each lane. `least` is the field of the type's least normal number.
HWY_INLINE hn::Vec<Words> exponents_of(Vector x, int least, int bias) {
  const Ints d;
  const auto size = hn::And(hn::BitCast(d, x), hn::Set(d, 0x7fffffff));
  const auto field = hn::ShiftRight<23>(size);
  auto exponent = hn::Sub(hn::Max(field, hn::Set(d, least)), hn::Set(d, bias));
  exponent = hn::IfThenElse(hn::Eq(size, hn::Zero(d)), hn::Set(d, kExponentOfZero), exponent);
  exponent = hn::IfThenElse(hn::Eq(field, hn::Set(d, 255)), hn::Set(d, kExponentOfSpecial), exponent);
  return hn::BitCast(Words(), hn::And(exponent, hn::Set(d, 0xffff)));
}

/// Element (r, k) of both arrays is at r * row_stride + k * depth_stride. Each word holds its exponent twice.
struct ChainLeft {
  const float* values;
  const uint32_t* exponents;
  int64_t row_stride;
  int64_t depth_stride;
};

/// For each k, kChainColumns values, and one vector whose words pair the exponents of the two vectors of values.
struct ChainRight {
  const float* values;
  const uint32_t* exponents;
};

/// The outputs of one tile, and for each pair of them a word that is not zero if they must be done again.
struct alignas(64) ChainTile {
  float sums[kChainRows][kChainColumns];
  uint32_t unsure[kChainRows][kLanes];
};

/// Carries a tile's chains over `depth`, a multiple of the block's length. The rounding mode must be toward zero: the
/// conversion of a block's sum is the only operation here that rounds.
template <int Length, int KeptBits, int DepthStride>
HWY_NOINLINE void carry_tile(const ChainLeft& a, const ChainRight& b, int64_t depth, ChainTile& tile) {
  constexpr int64_t kRowStride = DepthStride == 1 ? kChainDepth : 1;
  // If the products' sum is smaller than this, adding the accumulator cannot overflow.
  constexpr int kMostSum = std::numeric_limits<int32_t>::max() - (2 << KeptBits);
  const Floats d;
  const Shorts shorts;
  const Words words;
  const float* HWY_RESTRICT left = a.values;
  const uint32_t* HWY_RESTRICT left_exponents = a.exponents;
  const float* HWY_RESTRICT right = b.values;
  const uint32_t* HWY_RESTRICT right_exponents = b.exponents;
  for (int64_t first = 0; first < depth; first += Length) {
    hn::Vec<Shorts> largest[kChainRows];
    for (auto& each : largest) each = hn::Set(shorts, 2 * kExponentOfZero);
#pragma GCC unroll 16
    for (int k = 0; k < Length; ++k) {
      const auto of_b = hn::BitCast(shorts, hn::Load(words, right_exponents + k * kLanes));
#pragma GCC unroll 4
      for (int r = 0; r < kChainRows; ++r) {
        const auto of_a = hn::BitCast(shorts, hn::Set(words, left_exponents[r * kRowStride + k * DepthStride]));
        largest[r] = hn::Max(largest[r], hn::Add(of_a, of_b));
      }
    }

    Vector scales[kChainRows][2];
    hn::Vec<Ints> sums[kChainRows][2];
#pragma GCC unroll 4
    for (int r = 0; r < kChainRows; ++r) {
      const auto high_half = hn::Set(words, 0xffff0000);
      const auto low = hn::ShiftRight<16>(hn::BitCast(words, hn::Load(d, tile.sums[r])));
      const auto high = hn::And(hn::BitCast(words, hn::Load(d, tile.sums[r] + kLanes)), high_half);
      const auto of_c = hn::And(hn::ShiftRight<7>(hn::BitCast(shorts, hn::Or(low, high))), hn::Set(shorts, 0xff));
      const auto exponent = hn::Max(largest[r], of_c);
      const auto least = hn::Set(shorts, kLeastExponent);
      // A block of zeros keeps its accumulator at any exponent.
      const auto is_tiny = hn::And(hn::Lt(exponent, least), hn::Gt(largest[r], hn::Set(shorts, kExponentOfZero / 2)));
      const auto is_outside = hn::Or(is_tiny, hn::Gt(largest[r], hn::Set(shorts, kMostExponent)));
      hn::Store(hn::Or(hn::Load(words, tile.unsure[r]), hn::BitCast(words, hn::VecFromMask(shorts, is_outside))), words,
                tile.unsure[r]);
      const auto fields = hn::Sub(hn::Set(shorts, 254 + KeptBits), hn::Max(exponent, least));
      const auto both = hn::BitCast(words, hn::ShiftLeft<7>(fields));
      scales[r][0] = hn::BitCast(d, hn::ShiftLeft<16>(both));
      scales[r][1] = hn::BitCast(d, hn::And(both, high_half));
      sums[r][0] = sums[r][1] = hn::Zero(Ints());
    }

#pragma GCC unroll 4
    for (int k = 0; k < Length; ++k) {
      const Vector of_b[2] = {hn::Load(d, right + k * kChainColumns), hn::Load(d, right + k * kChainColumns + kLanes)};
#pragma GCC unroll 4
      for (int r = 0; r < kChainRows; ++r) {
        const Vector of_a = hn::Set(d, left[r * kRowStride + k * DepthStride]);
#pragma GCC unroll 2
        for (int v = 0; v < 2; ++v)
          sums[r][v] = hn::Add(sums[r][v], truncate_to_ints(hn::Mul(hn::Mul(of_a, of_b[v]), scales[r][v])));
      }
    }

#pragma GCC unroll 4
    for (int r = 0; r < kChainRows; ++r) {
      if constexpr ((int64_t{Length} << (KeptBits + 2)) > kMostSum) {
        const auto overflows = hn::Gt(hn::Max(hn::Abs(sums[r][0]), hn::Abs(sums[r][1])), hn::Set(Ints(), kMostSum));
        hn::Store(hn::Or(hn::Load(words, tile.unsure[r]), hn::BitCast(words, hn::VecFromMask(Ints(), overflows))),
                  words, tile.unsure[r]);
      }
#pragma GCC unroll 2
      for (int v = 0; v < 2; ++v) {
        float* c = tile.sums[r] + v * kLanes;
        const auto sum = hn::Add(sums[r][v], truncate_to_ints(hn::Mul(hn::Load(d, c), scales[r][v])));
        const auto unit = hn::BitCast(d, hn::Sub(hn::Set(words, 254U << 23), hn::BitCast(words, scales[r][v])));
        hn::Store(hn::Mul(hn::ConvertTo(d, sum), unit), d, c);
      }
    }
    left += Length * DepthStride;
    left_exponents += Length * DepthStride;
    right += Length * kChainColumns;
    right_exponents += Length * kLanes;
  }
}

/// Carries chains of blocks over operands of any size and layout, in scratch memory of a fixed size.
class Chains {
 public:
  Chains(Math math, Scratch& scratch)
      : math_(math),
        rules_(block_rules(math)),
        panels_(Panels::take(scratch, kChainDepth, kChainPanelColumns)),
        packer_(scratch, kChainDepth, kChainPanelColumns),
        right_(scratch.take(kChainDepth * kChainPanelColumns)),
        right_exponents_(scratch.take<uint32_t>(kChainDepth * kChainPanelColumns / 2)),
        left_(scratch.take(kChainStripRows * kChainDepth)),
        left_exponents_(scratch.take<uint32_t>(kChainStripRows * kChainDepth)) {}

  /// Rows for `columns` chains each, which reach to a whole number of tiles.
  static Rows<float> take_sums(Scratch& scratch, int64_t rows, int64_t columns) {
    const int64_t stride = round_up(columns, kChainColumns);
    return {scratch.take(rows * stride), stride};
  }

  /// The chains of a b from +0. `sums` must come from `take_sums`, as in `carry`.
  void start(const Tensor& a, const Tensor& b, const Rows<float>& sums) const {
    for (int64_t r = 0; r < a.rows; ++r) std::fill_n(sums.shifted(r, 0).data, round_up(b.columns, kChainColumns), 0.F);
    carry(a, b, sums);
  }

  void carry(const Tensor& a, const Tensor& b, const Rows<float>& sums) const {
    for (int64_t column = 0; column < b.columns; column += kChainPanelColumns) {
      for (int64_t k = 0; k < b.rows; k += kChainDepth) {
        const int64_t depth = std::min(kChainDepth, b.rows - k);
        const Tensor panel =
            b.row_range(k, depth).column_range(column, std::min(kChainPanelColumns, b.columns - column));
        pack_right(panel);
        for (int64_t row = 0; row < a.rows; row += kChainStripRows) {
          const Tensor strip = a.row_range(row, std::min(kChainStripRows, a.rows - row)).column_range(k, depth);
          carry_strip(strip, panel, sums.shifted(row, column));
        }
      }
    }
  }

 private:
  static int least_field(Type type) { return type == Type::fp16 ? 127 - 14 : 1; }
  int64_t padded(int64_t depth) const { return round_up(depth, rules_.length); }

  void pack_right(const Tensor& b) const {
    packer_.pack(b, panels_);
    const int least = least_field(b.type);
    for (int64_t column = 0; column < b.columns; column += kChainColumns) {
      float* values = right_ + column * kChainDepth;
      uint32_t* exponents = right_exponents_ + column / 2 * kChainDepth;
      for (int64_t k = 0; k < padded(b.rows); ++k, values += kChainColumns, exponents += kLanes) {
        const auto vector = [&](int64_t first) {
          return k < b.rows && first < b.columns ? hn::Load(Floats(), panels_.at(k, first)) : hn::Zero(Floats());
        };
        const Vector low = vector(column), high = vector(column + kLanes);
        hn::Store(low, Floats(), values);
        hn::Store(high, Floats(), values + kLanes);
        hn::Store(hn::Or(exponents_of(low, least, 0), hn::ShiftLeft<16>(exponents_of(high, least, 0))), Words(),
                  exponents);
      }
    }
  }

  /// Keeps the layout that `a` has in memory, and pads it with zeros to whole tiles and blocks.
  ChainLeft pack_left(const Tensor& a) const {
    const bool by_rows = a.column_stride == 1;
    const Tensor lines = by_rows ? a : a.transposed();
    const int64_t stride = by_rows ? kChainDepth : kChainStripRows;
    const int64_t length = by_rows ? round_up(padded(a.columns), kLanes) : kChainStripRows;
    for (int64_t line = 0; line < (by_rows ? round_up(a.rows, kChainRows) : padded(a.columns)); ++line) {
      float* values = left_ + line * stride;
      const int64_t given = line < lines.rows ? lines.columns : 0;
      prefetch_row(lines, line + (by_rows ? 1 : 2 * kRowsAhead));
      if (given > 0) widen(a.type, lines.at(line), given, values);
      std::fill(values + given, values + length, 0.F);
      for (int64_t i = 0; i < length; i += kLanes) {
        const auto exponents = exponents_of(hn::Load(Floats(), values + i), least_field(a.type), 127);
        hn::Store(hn::Or(exponents, hn::ShiftLeft<16>(exponents)), Words(), left_exponents_ + line * stride + i);
      }
    }
    return {left_, left_exponents_, by_rows ? stride : 1, by_rows ? 1 : stride};
  }

  template <int DepthStride>
  auto tile_function() const {
    return math_ == Math::hopper ? carry_tile<kHopperBlocks.length, kHopperBlocks.kept_bits, DepthStride>
                                 : carry_tile<kAmpereBlocks.length, kAmpereBlocks.kept_bits, DepthStride>;
  }

  void carry_strip(const Tensor& a, const Tensor& b, const Rows<float>& sums) const {
    const ChainLeft strip = pack_left(a);
    const auto carry_over = strip.depth_stride == 1 ? tile_function<1>() : tile_function<kChainStripRows>();
    std::fesetround(FE_TOWARDZERO);
    for (int64_t column = 0; column < b.columns; column += kChainColumns) {
      const ChainRight right{right_ + column * kChainDepth, right_exponents_ + column / 2 * kChainDepth};
      for (int64_t row = 0; row < a.rows; row += kChainRows) {
        const ChainLeft left{strip.values + row * strip.row_stride, strip.exponents + row * strip.row_stride,
                             strip.row_stride, strip.depth_stride};
        const int64_t rows = std::min<int64_t>(kChainRows, a.rows - row);
        const Rows<float> own = sums.shifted(row, column);
        ChainTile tile;
        begin_tile(own, rows, tile);
        carry_over(left, right, padded(a.columns), tile);
        for (int64_t r = 0; r < rows; ++r) {
          if (!hn::AllTrue(Words(), hn::Eq(hn::Load(Words(), tile.unsure[r]), hn::Zero(Words()))))
            redo(a.type, left, right, a.columns, r, own, tile);
          std::copy_n(tile.sums[r], kChainColumns, own.shifted(r, 0).data);
        }
      }
    }
    std::fesetround(FE_TONEAREST);
  }

  static void begin_tile(const Rows<float>& sums, int64_t rows, ChainTile& tile) {
    const Ints d;
    for (int64_t r = 0; r < kChainRows; ++r) {
      auto unsure = hn::Zero(d);
      for (int64_t first = 0; first < kChainColumns; first += kLanes) {
        const Vector c = r < rows ? hn::LoadU(Floats(), sums.shifted(r, first).data) : hn::Zero(Floats());
        hn::Store(c, Floats(), tile.sums[r] + first);
        const auto size = hn::And(hn::BitCast(d, c), hn::Set(d, 0x7fffffff));
        const auto is_tiny = hn::And(hn::Gt(size, hn::Zero(d)), hn::Lt(size, hn::Set(d, kLeastExponent << 23)));
        unsure = hn::Or(unsure, hn::VecFromMask(d, hn::Or(is_tiny, hn::Gt(size, hn::Set(d, kMostExponent << 23)))));
      }
      hn::Store(hn::BitCast(Words(), unsure), Words(), tile.unsure[r]);
    }
  }

  /// The scalar function rounds nothing but by truncation, so the rounding mode does not reach it.
  void redo(Type type, const ChainLeft& a, const ChainRight& b, int64_t depth, int64_t r, const Rows<float>& before,
            ChainTile& tile) const {
    std::array<Factor, kLongestBlock> left, right;
    for (int64_t column = 0; column < kChainColumns; ++column) {
      if (tile.unsure[r][column % kLanes] == 0) continue;
      float c = *before.shifted(r, column).data;
      for (int64_t first = 0; first < depth && c == c; first += rules_.length) {
        for (int64_t k = 0; k < rules_.length; ++k) {
          left[k] = {type, a.values[r * a.row_stride + (first + k) * a.depth_stride]};
          right[k] = {type, b.values[(first + k) * kChainColumns + column]};
        }
        c = add_block(rules_, std::span(left).first(rules_.length), right, c);
      }
      tile.sums[r][column] = c;
    }
  }

  Math math_;
  BlockRules rules_;
  Panels panels_;
  Packer packer_;
  float* right_;
  uint32_t* right_exponents_;
  float* left_;
  uint32_t* left_exponents_;
};

/// One task's share of a product in hopper or ampere math.
inline void multiply_in_blocks(const Product& op, Scratch& scratch) {
  const int64_t rows = op.out.rows, columns = op.out.columns, depth = op.a.columns;
  const int64_t length = op.chain_length();
  const Chains chains(op.math, scratch);
  const Rows<float> sums = Chains::take_sums(scratch, rows, columns);
  const Rows<float> later = Chains::take_sums(scratch, length < depth ? rows : 1, columns);
  const auto add_row = [&](int64_t r, const float* terms) {
    float* row = sums.shifted(r, 0).data;
    for_lanes(columns, [&](auto at) { at.store(row, at.load(row) + at.load(terms)); });
  };
  for (int64_t k = 0; k < depth; k += length) {
    const int64_t count = std::min(length, depth - k);
    chains.start(op.a.column_range(k, count), op.b.row_range(k, count), k == 0 ? sums : later);
    for (int64_t r = 0; r < rows && (k > 0 || op.start); ++r)
      add_row(r, k > 0 ? later.shifted(r, 0).data : op.start.at<float>(r));
  }
  const float* bias = Window(op.bias, columns, scratch).read(0, 0, columns);
  const Window residual(op.residual, columns, scratch);
  for (int64_t r = 0; r < rows; ++r) {
    float* row = sums.shifted(r, 0).data;
    if (bias != nullptr) add_row(r, bias);
    if (op.residual) {
      auto* stored = reinterpret_cast<std::byte*>(later.data);
      round_into(op.out.type, row, columns, stored);
      widen(op.out.type, stored, columns, row);
      add_row(r, residual.read(r, 0, columns));
    }
    round_into(op.out.type, row, columns, op.out.at(r));
  }
}
