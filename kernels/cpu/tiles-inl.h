// The register tile of the ordered product, and the packing of its right operand. Products and attention share them.

inline constexpr int kTileRows = 6;
inline constexpr int kTileVectors = HWY_TARGET == HWY_AVX2 ? 2 : 4;  // AVX2 has 16 registers, the others 32.
inline constexpr int64_t kPanelWidth = kTileVectors * kLanes;

/// FP32 rows. Null `data` leaves the operand out.
template <class T>
struct Rows {
  T* data = nullptr;
  int64_t stride = 0;

  Rows shifted(int64_t row, int64_t column) const {
    return {data != nullptr ? data + row * stride + column : data, stride};
  }
};

/// A left operand, whose element (r, k) is at data[r * row_stride + k * depth_stride].
struct Left {
  const float* data;
  int64_t row_stride;
  int64_t depth_stride;

  Left shifted(int64_t row, int64_t k) const {
    return {data + row * row_stride + k * depth_stride, row_stride, depth_stride};
  }
};

/// A right operand in panels of kPanelWidth columns, each stored k by k and padded with zeros to whole vectors.
struct Panels {
  float* data;
  int64_t depth;

  static Panels take(Scratch& scratch, int64_t depth, int64_t columns) {
    return {scratch.take(depth * round_up(columns, kPanelWidth)), depth};
  }
  float* at(int64_t k, int64_t column) const {
    return data + (column / kPanelWidth * depth + k) * kPanelWidth + column % kPanelWidth;
  }
};

/// Where chains begin and end. If `close`, they get their bias or +0, and then the residual.
struct Ends {
  Rows<float> out{};
  Rows<const float> start{};
  bool close = true;
  const float* bias = nullptr;
  Rows<const float> residual{};
};

template <int TileRows, int Vectors>
HWY_NOINLINE void multiply_tile(const Left& a, const float* HWY_RESTRICT b, int64_t depth, const Ends& ends,
                                int64_t row, int64_t column) {
  const Floats d;
  Vector sums[TileRows][Vectors];
  const Rows<const float> start = ends.start.shifted(row, column);
  const Rows<float> out = ends.out.shifted(row, column);
#pragma GCC unroll 6
  for (int r = 0; r < TileRows; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      // Start from the stored value: adding it afterwards would let the block size reach the bits.
      sums[r][v] = start.data != nullptr ? hn::LoadU(d, start.data + r * start.stride + v * kLanes) : hn::Zero(d);
      __builtin_prefetch(out.data + r * out.stride + v * kLanes, 1);
    }
  }
  const float* HWY_RESTRICT left = a.data + row * a.row_stride;
  const int64_t row_stride = a.row_stride;
  const int64_t depth_stride = a.depth_stride;
#pragma GCC unroll 2
  for (int64_t k = 0; k < depth; ++k, left += depth_stride, b += kPanelWidth) {
    Vector right[Vectors];
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) right[v] = hn::Load(d, b + v * kLanes);
#pragma GCC unroll 6
    for (int r = 0; r < TileRows; ++r) {
      const Vector x = hn::Set(d, left[r * row_stride]);
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) sums[r][v] = hn::MulAdd(x, right[v], sums[r][v]);
    }
  }
  const Rows<const float> residual = ends.residual.shifted(row, column);
  const bool close = ends.close;
  const float* bias = ends.bias;
#pragma GCC unroll 6
  for (int r = 0; r < TileRows; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      Vector sum = sums[r][v];
      if (close) {
        sum = hn::Add(sum, bias != nullptr ? hn::LoadU(d, bias + column + v * kLanes) : hn::Zero(d));
        if (residual.data != nullptr)
          sum = hn::Add(sum, hn::LoadU(d, residual.data + r * residual.stride + v * kLanes));
      }
      hn::StoreU(sum, d, out.data + r * out.stride + v * kLanes);
    }
  }
}

using TileFunction = void (*)(const Left&, const float*, int64_t, const Ends&, int64_t, int64_t);

template <int... Shapes>
constexpr std::array<TileFunction, sizeof...(Shapes)> tile_table(std::integer_sequence<int, Shapes...>) {
  return {multiply_tile<Shapes / kTileVectors + 1, Shapes % kTileVectors + 1>...};
}

/// Carries `rows` x `columns` chains over the first `depth` rows of `b`. Writes whole vectors, so the rows of `ends`
/// must reach to the next multiple of kLanes.
inline void multiply(const Left& a, const Panels& b, int64_t rows, int64_t columns, int64_t depth, const Ends& ends) {
  static constexpr auto kTiles = tile_table(std::make_integer_sequence<int, kTileRows * kTileVectors>());
  for (int64_t row = 0; row < rows; row += kTileRows) {
    const int64_t tile_rows = std::min<int64_t>(kTileRows, rows - row);
    for (int64_t column = 0; column < columns; column += kPanelWidth) {
      const int64_t vectors = divide_up(std::min(kPanelWidth, columns - column), kLanes);
      kTiles[(tile_rows - 1) * kTileVectors + vectors - 1](a, b.at(0, column), depth, ends, row, column);
    }
  }
}

/// Four elements from each of rows[0], rows[4], rows[8] and so on, one row to each 128 bits.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_quads(Tag tag, const float* const* rows, int64_t k) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::LoadU(tag, rows[0] + k);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_quads(half, rows + hn::MaxLanes(half), k), load_quads(half, rows, k));
  }
}

/// Calls `use(k + i, column)` for the four columns from `k` on of `rows`, kLanes of them.
template <class Use>
HWY_INLINE void for_four_columns(const float* const* rows, int64_t k, const Use& use) {
  const Floats d;
  const Vector r0 = load_quads(d, rows, k);
  const Vector r1 = load_quads(d, rows + 1, k);
  const Vector r2 = load_quads(d, rows + 2, k);
  const Vector r3 = load_quads(d, rows + 3, k);
  const Vector low02 = hn::InterleaveLower(d, r0, r2);
  const Vector low13 = hn::InterleaveLower(d, r1, r3);
  const Vector high02 = hn::InterleaveUpper(d, r0, r2);
  const Vector high13 = hn::InterleaveUpper(d, r1, r3);
  use(k, hn::InterleaveLower(d, low02, low13));
  use(k + 1, hn::InterleaveUpper(d, low02, low13));
  use(k + 2, hn::InterleaveLower(d, high02, high13));
  use(k + 3, hn::InterleaveUpper(d, high02, high13));
}

/// Makes `rows`, kLanes of them, the columns of one vector of a panel.
inline void transpose_into(const float* const* rows, int64_t depth, float* HWY_RESTRICT to) {
  int64_t k = 0;
  for (; k + 4 <= depth; k += 4)
    for_four_columns(rows, k, [&](int64_t at, Vector column) { hn::Store(column, Floats(), to + at * kPanelWidth); });
  for (; k < depth; ++k) {
    for (int64_t lane = 0; lane < kLanes; ++lane) to[k * kPanelWidth + lane] = rows[lane][k];
  }
}

/// Packs right operands of at most `depth` rows and `columns` columns.
class Packer {
 public:
  Packer(Scratch& scratch, int64_t depth, int64_t columns)
      : staging_(scratch.take(std::max(kLanes * depth, columns))) {}

  void pack(const Tensor& b, const Panels& panels) const {
    if (b.column_stride == 1) {
      pack_rows(b, panels);
    } else {
      pack_columns(b, panels);
    }
  }

 private:
  HWY_INLINE static const float* as_floats(Type type, const std::byte* from, int64_t count, float* staging) {
    if (type == Type::fp32) return reinterpret_cast<const float*>(from);
    widen(type, from, count, staging);
    return staging;
  }

  void pack_rows(const Tensor& b, const Panels& panels) const {
    for (int64_t k = 0; k < b.rows; ++k) {
      prefetch_row(b, k + kRowsAhead);
      const float* row = as_floats(b.type, b.at(k), b.columns, staging_);
      for_lanes(b.columns, [&](auto at) { hn::Store(at.load(row).v, Floats(), panels.at(k, at.index)); });
    }
  }

  void pack_columns(const Tensor& b, const Panels& panels) const {
    for (int64_t first = 0; first < b.columns; first += kLanes) {
      std::array<const float*, kLanes> columns{};
      for (int64_t lane = 0; lane < kLanes; ++lane) {
        float* staging = staging_ + lane * b.rows;
        if (first + lane < b.columns) {
          columns[lane] = as_floats(b.type, b.at(0, first + lane), b.rows, staging);
        } else {
          columns[lane] = std::fill_n(staging, b.rows, 0.F) - b.rows;
        }
      }
      transpose_into(columns.data(), b.rows, panels.at(0, first));
    }
  }

  float* staging_;
};
