// The paged cache. Attention over it copies one key head's pages side by side, and goes on as any other.

inline void execute(const Scatter& op, Workers& workers) {
  workers.for_ranges(op.values.rows, op.values.size() / 4, [&](int64_t first, int64_t end, Scratch&) {
    for (int64_t r = first; r < end; ++r)
      std::memcpy(op.out.at(*op.rows.at<int32_t>(r)), op.values.at(r), op.out.columns * size_of(op.out.type));
  });
}

/// `count` rows from `first` on are neighbouring positions of one sequence.
inline void attend_paged(const PagedAttention& op, int64_t first, int64_t count, int64_t key_head, Scratch& scratch) {
  AttentionShape shape = op.shape;
  shape.sequences = shape.key_heads = 1;
  shape.heads = op.shape.heads / op.shape.key_heads;
  shape.first_position = *op.positions.at<int32_t>(first);
  const int64_t seen = shape.first_position + count, size = shape.head_size, row_bytes = size * size_of(op.k.type);
  auto* rows = scratch.take<int64_t>(seen);
  for (int64_t key = 0; key < seen; ++key)
    rows[key] = key % op.page_size == 0 ? cache_row(op, first, key) : rows[key - 1] + 1;
  const auto gathered = [&](const Tensor& cache) {
    const Tensor own = cache.column_range(key_head * size, size);
    const Buffer copy{0, scratch.take<std::byte>(seen * row_bytes)};
    for (int64_t key = 0; key < seen; ++key) {
      if (key + kRowsAhead < seen) prefetch_row(own, rows[key + kRowsAhead]);
      std::memcpy(copy.data + key * row_bytes, own.at(rows[key]), row_bytes);
    }
    return copy;
  };
  Buffer k = gathered(op.k), v = gathered(op.v);
  Buffer saved{0, scratch.take<std::byte>(count * 2 * shape.heads * size_of(Type::fp32))};
  const auto of_group = [&](const Tensor& tensor) {
    return tensor.row_range(first, count).column_range(key_head * shape.heads * size, shape.heads * size);
  };
  const Attention plain{.out = of_group(op.out),
                        .saved = dense_view(saved, Type::fp32, count, 2 * shape.heads),
                        .q = of_group(op.q),
                        .k = dense_view(k, op.k.type, seen, size),
                        .v = dense_view(v, op.k.type, seen, size),
                        .shape = shape};
  for (int64_t head = 0; head < shape.heads; ++head)
    scratch.lend([&] { (is_block_math(shape.math) ? attend_in_blocks : attend)(plain, 0, head, scratch); });
}

inline void execute(const PagedAttention& op, Workers& workers) {
  auto* starts = workers.shared().take<int64_t>(op.q.rows + 1);
  int64_t runs = 0, keys = 0;
  for (int64_t r = 0; r < op.q.rows; ++r) {
    const int32_t position = *op.positions.at<int32_t>(r);
    keys += position + 1;
    if (r == 0 || *op.sequences.at<int32_t>(r) != *op.sequences.at<int32_t>(r - 1) ||
        position != *op.positions.at<int32_t>(r - 1) + 1)
      starts[runs++] = r;
  }
  starts[runs] = op.q.rows;
  workers.for_each(runs * op.shape.key_heads, keys * op.q.columns, [&](int64_t task, Scratch& scratch) {
    const int64_t run = task / op.shape.key_heads;
    attend_paged(op, starts[run], starts[run + 1] - starts[run], task % op.shape.key_heads, scratch);
  });
}
