// The FP64 sums of rows, on which checksummed products rest. The loops are plain, and the compiler vectorizes them.

inline void store_moments(const RowMoments& op, int64_t row, double sum, double squares) {
  *op.out.at<double>(row, 0) = canonical_double(sum);
  *op.out.at<double>(row, 1) = canonical_double(squares);
}

inline void moments_along(const RowMoments& op, const double* weights, int64_t first, int64_t end, Scratch& scratch) {
  const Window window(op.x, op.x.columns, scratch);
  for (int64_t row = first; row < end; ++row) {
    const float* x = window.read(row, 0, op.x.columns);
    std::array<double, kPartials> sums{};
    std::array<double, kPartials> squares{};
    const auto add = [&](int64_t column, int64_t count) {
      for (int64_t p = 0; p < count; ++p) {
        const double value = x[column + p];
        sums[p] += value * weights[column + p];
        squares[p] += value * value;
      }
    };
    int64_t column = 0;
    for (; column + kPartials <= op.x.columns; column += kPartials) add(column, kPartials);
    add(column, op.x.columns - column);
    store_moments(op, row, scalar::add_by_halving(sums), scalar::add_by_halving(squares));
  }
}

/// The rows of a transposed view lie side by side, so a strip of them is summed at once.
inline void moments_across(const RowMoments& op, const double* weights, int64_t first, int64_t end, Scratch& scratch) {
  constexpr int64_t kStrip = 1024;
  const Tensor stored = op.x.transposed();
  const Window window(stored, kStrip, scratch);
  for (; first < end; first += kStrip) {
    const int64_t count = std::min(kStrip, end - first);
    std::array<double, kStrip> sums{};
    std::array<double, kStrip> squares{};
    for (int64_t column = 0; column < op.x.columns; ++column) {
      const float* x = window.read(column, first, count);
      for (int64_t i = 0; i < count; ++i) {
        const double value = x[i];
        sums[i] += value * weights[column];
        squares[i] += value * value;
      }
    }
    for (int64_t i = 0; i < count; ++i) store_moments(op, first + i, sums[i], squares[i]);
  }
}

inline void execute(const RowMoments& op, Workers& workers) {
  auto* weights = workers.shared().take<double>(op.x.columns);
  for (int64_t column = 0; column < op.x.columns; ++column)
    weights[column] = op.weights ? *op.weights.at<double>(column) : 1;
  workers.for_ranges(op.x.rows, op.x.size(), [&](int64_t first, int64_t end, Scratch& scratch) {
    (op.x.column_stride == 1 ? moments_along : moments_across)(op, weights, first, end, scratch);
  });
}
