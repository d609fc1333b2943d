// The matrix product. A task owns a block of the output and walks k in ascending blocks. The packed block of `b` stays
// in the second-level cache while strips of `a` pass over it.

/// A tile's rows of `a` then take 9 KiB, which leaves most of any first-level cache to what streams through it.
inline constexpr int64_t kDepthBlock = 384;
inline constexpr int64_t kTaskRows = 1536;
inline constexpr int64_t kStripRows = 48;

/// The packed block gets a little over half of the second-level cache. No bit depends on it.
inline int64_t column_block() {
  constexpr int64_t kUnit = 64, kMost = 768;
  static const int64_t fitting = second_level_cache_bytes() * 9 / 16 / (kDepthBlock * size_of(Type::fp32));
  return std::clamp(fitting / kUnit * kUnit, kUnit, kMost);
}

/// `a` in place if it is FP32 with contiguous rows, and otherwise as a copy in `staging`.
inline Left left_operand(const Tensor& a, float* staging) {
  if (a.column_stride == 1) {
    if (a.type == Type::fp32) return {a.at<float>(), a.row_stride, 1};
    for (int64_t r = 0; r < a.rows; ++r) widen(a.type, a.at(r), a.columns, staging + r * a.columns);
    return {staging, a.columns, 1};
  }
  const Tensor by_depth = a.transposed();
  for (int64_t k = 0; k < by_depth.rows; ++k) {
    prefetch_row(by_depth, k + 2 * kRowsAhead);
    widen(a.type, by_depth.at(k), a.rows, staging + k * kStripRows);
  }
  return {staging, 1, kStripRows};
}

inline Rows<const float> rows_of(const Tensor& tensor) {
  return tensor ? Rows<const float>{tensor.at<float>(), tensor.row_stride} : Rows<const float>{};
}

/// One task's share of a product.
class ProductBlock {
 public:
  ProductBlock(const Product& op, Scratch& scratch)
      : op_(op),
        depth_block_(divide_up(op.a.columns, divide_up(op.a.columns, kDepthBlock))),
        padded_(round_up(op.out.columns, kLanes)),
        in_place_(op.out.type == Type::fp32 && padded_ == op.out.columns &&
                  (!op.residual || op.residual.type == Type::fp32)),
        panels_(Panels::take(scratch, depth_block_, padded_)),
        packer_(scratch, depth_block_, padded_),
        strip_(scratch.take(kStripRows * depth_block_)),
        bias_(scratch.take(padded_)),
        residual_(op.residual, padded_, scratch),
        running_(in_place_ ? Rows<float>{op.out.at<float>(), op.out.row_stride}
                           : Rows<float>{scratch.take(op.out.rows * padded_), padded_}) {
    std::fill_n(bias_, padded_, 0.F);
    if (op.bias) {
      widen(op.bias.type, op.bias.at(), op.out.columns, bias_);
      for_lanes(padded_, [&](auto at) { at.store(bias_, at.load(bias_) + F(0.F)); });
    }
  }

  void run() const {
    for (int64_t k = 0; k < op_.a.columns; k += depth_block_) {
      const int64_t depth = std::min(depth_block_, op_.a.columns - k);
      packer_.pack(op_.b.row_range(k, depth), panels_);
      for (int64_t row = 0; row < op_.out.rows; row += kStripRows) {
        run_strip(row, std::min(kStripRows, op_.out.rows - row), k, depth);
      }
    }
  }

 private:
  void run_strip(int64_t row, int64_t rows, int64_t k, int64_t depth) const {
    const bool last = k + depth == op_.a.columns;
    // With one block of k nothing is carried over, so every strip can use the same few lines of scratch.
    const bool carries = in_place_ || depth < op_.a.columns;
    Ends ends{.out = running_.shifted(carries ? row : 0, 0), .close = last, .bias = bias_};
    if (k > 0) {
      ends.start = {ends.out.data, ends.out.stride};
    } else if (op_.start) {
      ends.start = in_place_ ? rows_of(op_.start).shifted(row, 0) : copy_start(row, rows, ends.out);
    }
    if (in_place_) ends.residual = rows_of(op_.residual).shifted(row, 0);
    multiply(left_operand(op_.a.row_range(row, rows).column_range(k, depth), strip_), panels_, rows, padded_, depth,
             ends);
    if (last && !in_place_) store(row, rows, ends.out);
  }

  Rows<const float> copy_start(int64_t row, int64_t rows, const Rows<float>& to) const {
    for (int64_t r = 0; r < rows; ++r) {
      const float* start = op_.start.at<float>(row + r);
      for_lanes(op_.out.columns, [&](auto at) { Whole{at.index}.store(to.shifted(r, 0).data, at.load(start)); });
    }
    return {to.data, to.stride};
  }

  void store(int64_t row, int64_t rows, const Rows<float>& from) const {
    const int64_t columns = op_.out.columns;
    for (int64_t r = 0; r < rows; ++r) {
      float* sums = from.shifted(r, 0).data;
      if (const float* residual = residual_.read(row + r, 0, columns)) {
        for_lanes(columns, [&](auto at) { at.store(sums, at.load(sums) + at.load(residual)); });
      }
      round_into(op_.out.type, sums, columns, op_.out.at(row + r));
    }
  }

  const Product& op_;
  int64_t depth_block_;
  int64_t padded_;
  /// Whether the tiles can keep their running sums in the output itself.
  bool in_place_;
  Panels panels_;
  Packer packer_;
  float* strip_;
  float* bias_;
  Window residual_;
  Rows<float> running_;
};

/// The product that makes a block of `op`'s output.
inline Product block_of(Product op, int64_t row, int64_t rows, int64_t column, int64_t columns) {
  for (Tensor* tensor : {&op.out, &op.a, &op.start, &op.residual}) {
    if (*tensor) *tensor = tensor->row_range(row, rows);
  }
  for (Tensor* tensor : {&op.out, &op.b, &op.start, &op.residual, &op.bias}) {
    if (*tensor) *tensor = tensor->column_range(column, columns);
  }
  return op;
}

/// A product of so few rows waits for its weights to come from memory. They are read once, in their order, and turned
/// in registers.
inline constexpr int kMostThinRows = 8;

/// `a` holds the rows widened. `next` is read after these columns, and is asked for meanwhile.
template <int TileRows>
HWY_NOINLINE void multiply_thin(const float* a, const float* const* columns, int64_t depth, const std::byte* next,
                                int64_t element_bytes, float* HWY_RESTRICT out) {
  const Floats d;
  Vector sums[TileRows];
  for (Vector& sum : sums) sum = hn::Zero(d);
  const auto add = [&](int64_t k, Vector column) {
#pragma GCC unroll 8
    for (int r = 0; r < TileRows; ++r) sums[r] = hn::MulAdd(hn::Set(d, a[r * depth + k]), column, sums[r]);
  };
  for (int64_t k = 0; k < depth; k += 4, next += 4 * kLanes * element_bytes) {
    for (int64_t byte = 0; byte < 4 * kLanes * element_bytes; byte += 64) __builtin_prefetch(next + byte, 0, 2);
    for_four_columns(columns, k, add);
  }
  for (int r = 0; r < TileRows; ++r) hn::Store(sums[r], d, out + r * kLanes);
}

template <int... Counts>
constexpr auto thin_table(std::integer_sequence<int, Counts...>) {
  return std::array{multiply_thin<Counts + 1>...};
}

inline void multiply_thinly(const Product& op, Workers& workers) {
  static constexpr auto kKernels = thin_table(std::make_integer_sequence<int, kMostThinRows>());
  const int64_t rows = op.out.rows, depth = op.a.columns;
  float* a = workers.shared().take(rows * depth);
  for (int64_t r = 0; r < rows; ++r) widen(op.a.type, op.a.at(r), depth, a + r * depth);
  const Tensor weights = op.b.transposed();
  workers.for_ranges(
      divide_up(weights.rows, kLanes), weights.size(), [&](int64_t first, int64_t end, Scratch& scratch) {
        float* staging = scratch.take(kLanes * depth);
        float* sums = scratch.take(rows * kLanes);
        const Window bias(op.bias, kLanes, scratch), residual(op.residual, kLanes, scratch);
        for (int64_t column = first * kLanes; column < end * kLanes; column += kLanes) {
          const int64_t count = std::min(kLanes, weights.rows - column);
          std::array<const float*, kLanes> columns{};
          for (int64_t lane = 0; lane < kLanes; ++lane) {
            const std::byte* from = weights.at(column + std::min(lane, count - 1));
            if (weights.type != Type::fp32) widen(weights.type, from, depth, staging + lane * depth);
            columns[lane] = weights.type == Type::fp32 ? reinterpret_cast<const float*>(from) : staging + lane * depth;
          }
          kKernels[rows - 1](a, columns.data(), depth, weights.at(column + count), size_of(weights.type), sums);
          const Tail own{0, count};
          const F closing = op.bias ? own.load(bias.read(0, column, count)) + F(0.F) : F(0.F);
          for (int64_t r = 0; r < rows; ++r) {
            float* row = sums + r * kLanes;
            const F sum = Whole{0}.load(row) + closing;
            Whole{0}.store(row, op.residual ? sum + own.load(residual.read(r, column, count)) : sum);
            round_into(op.out.type, row, count, op.out.at(r, column));
          }
        }
      });
}

inline void execute(const Product& op, Workers& workers) {
  const bool in_blocks = is_block_math(op.math);
  if (!in_blocks && op.out.rows <= kMostThinRows && !op.start && op.a.column_stride == 1 && op.b.row_stride == 1 &&
      op.b.column_stride != 1 && op.a.columns % 4 == 0)
    return multiply_thinly(op, workers);
  const int64_t work = op.out.size() * op.a.columns / (in_blocks ? 8 : 32);
  const int64_t threads = workers.threads_for(work);
  const int64_t panels = divide_up(op.out.columns, kPanelWidth);
  const int64_t tiles = divide_up(op.out.rows, kTileRows);
  int64_t across = divide_up(op.out.columns, in_blocks ? 2 * kChainPanelColumns : column_block());
  int64_t down = divide_up(op.out.rows, in_blocks ? kTaskRows / 2 : kTaskRows);
  // Cut further until the threads get equal shares. A cut across repeats the reading of `a`, and one down of `b`.
  while (across * down % threads != 0 && across * down < 8 * threads && (across < panels || down < tiles)) {
    const bool cut_across = down == tiles || (across < panels && op.out.columns / across > op.out.rows / down);
    ++(cut_across ? across : down);
  }
  workers.for_each(across * down, work, [&](int64_t task, Scratch& scratch) {
    const auto row_edge = [&](int64_t part) { return std::min(op.out.rows, tiles * part / down * kTileRows); };
    const auto column_edge = [&](int64_t part) {
      return std::min(op.out.columns, panels * part / across * kPanelWidth);
    };
    const int64_t row = row_edge(task % down);
    const int64_t column = column_edge(task / down);
    const Product block =
        block_of(op, row, row_edge(task % down + 1) - row, column, column_edge(task / down + 1) - column);
    if (in_blocks) return multiply_in_blocks(block, scratch);
    ProductBlock(block, scratch).run();
  });
}
