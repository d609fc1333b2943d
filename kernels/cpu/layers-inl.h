// The ops of a model's layers that work row by row.

inline void execute(const Embed& op, Workers& workers) {
  const int64_t width = op.out.columns;
  workers.for_ranges(op.out.rows, op.out.size(), [&](int64_t first, int64_t end, Scratch& scratch) {
    const Window table(op.table, width, scratch);
    const Window positions(op.positions, width, scratch);
    const Window out(op.out, width, scratch);
    for (int64_t r = first; r < end; ++r) {
      const float* token = table.read(*op.tokens.at<int32_t>(r), 0, width);
      const float* position = op.positions ? positions.read(r % op.positions.rows, 0, width) : nullptr;
      float* y = out.draft(r, 0);
      for_lanes(width, [&](auto at) {
        at.store(y, position != nullptr ? at.load(token) + at.load(position) : at.load(token));
      });
      out.commit(r, 0, width);
    }
  });
}

inline void execute(const EmbedBackward& op, Workers& workers) {
  const int64_t width = op.out.columns;
  const int64_t positions = op.tokens.rows;
  // For each token, the list of its positions in ascending order.
  auto* first_position = workers.shared().take<int64_t>(op.out.rows);
  auto* next_position = workers.shared().take<int64_t>(positions);
  std::fill_n(first_position, op.out.rows, positions);
  for (int64_t p = positions - 1; p >= 0; --p)
    next_position[p] = std::exchange(first_position[*op.tokens.at<int32_t>(p)], p);

  workers.for_ranges(op.out.rows, op.out.size(), [&](int64_t first, int64_t end, Scratch& scratch) {
    const Window gradient(op.gradient, width, scratch);
    const Window out(op.out, width, scratch);
    for (int64_t token = first; token < end; ++token) {
      float* sums = out.draft(token, 0);
      if (!op.start) {
        std::fill_n(sums, width, 0.F);
      } else if (op.start.at<float>(token) != sums) {
        std::copy_n(op.start.at<float>(token), width, sums);
      }
      for (int64_t p = first_position[token]; p < positions; p = next_position[p]) {
        const float* term = gradient.read(p, 0, width);
        for_lanes(width, [&](auto at) { at.store(sums, at.load(sums) + at.load(term)); });
      }
      out.commit(token, 0, width);
    }
  });
}

/// Calls `body(row, column, index)` for each segment of rows [first, end).
template <class Body>
HWY_INLINE void for_segments(int64_t first, int64_t end, int64_t columns, int64_t width, const Body& body) {
  int64_t index = first * (columns / width);
  for (int64_t row = first; row < end; ++row) {
    for (int64_t column = 0; column < columns; column += width) body(row, column, index++);
  }
}

inline void execute(const Norm& op, Workers& workers) {
  const int64_t width = op.gain.columns;
  const auto count = static_cast<float>(width);
  workers.for_ranges(op.x.rows, op.x.size(), [&](int64_t first, int64_t end, Scratch& scratch) {
    const float* gain = Window(op.gain, width, scratch).read(0, 0, width);
    const float* bias = Window(op.bias, width, scratch).read(0, 0, width);
    const Window in(op.x, width, scratch);
    const Window out(op.out, width, scratch);
    for_segments(first, end, op.x.columns, width, [&](int64_t row, int64_t column, int64_t index) {
      const float* x = in.read(row, column, width);
      const float mean = op.centered ? row_sum(width, [&](auto at) { return at.load(x); }) / count : 0;
      const float squares = row_sum(width, [&](auto at) { return (at.load(x) - F(mean)) * (at.load(x) - F(mean)); });
      const float inverse = 1 / scalar::sqrt(squares / count + op.epsilon);
      float* y = out.draft(row, column);
      for_lanes(width, [&](auto at) {
        at.store(y, fma(normalized(at.load(x), F(mean), F(inverse)), at.load(gain),
                        bias != nullptr ? at.load(bias) : F(0.F)));
      });
      out.commit(row, column, width);
      *op.statistics.at<float>(index, 0) = mean;
      *op.statistics.at<float>(index, 1) = inverse;
    });
  });
}

inline void execute(const NormBackward& op, Workers& workers) {
  const int64_t width = op.gain.columns;
  const auto count = static_cast<float>(width);
  workers.for_ranges(op.x.rows, op.x.size(), [&](int64_t first, int64_t end, Scratch& scratch) {
    const float* gain = Window(op.gain, width, scratch).read(0, 0, width);
    const Window gradients(op.gradient, width, scratch);
    const Window in(op.x, width, scratch);
    const Window residuals(op.residual, width, scratch);
    const Window out(op.out, width, scratch);
    for_segments(first, end, op.x.columns, width, [&](int64_t row, int64_t column, int64_t index) {
      const float* gradient = gradients.read(row, column, width);
      const float* x = in.read(row, column, width);
      const float* residual = residuals.read(row, column, width);
      const F mean(*op.statistics.at<float>(index, 0));
      const F inverse(*op.statistics.at<float>(index, 1));
      const auto scaled = [&](auto at) { return at.load(gradient) * at.load(gain); };
      const auto unit = [&](auto at) { return normalized(at.load(x), mean, inverse); };
      const F mean_scaled(op.centered ? row_sum(width, scaled) / count : 0);
      const F mean_aligned(row_sum(width, [&](auto at) { return scaled(at) * unit(at); }) / count);
      float* y = out.draft(row, column);
      for_lanes(width, [&](auto at) {
        const F own = norm_gradient(scaled(at), unit(at), mean_scaled, mean_aligned, inverse);
        at.store(y, residual != nullptr ? own + at.load(residual) : own);
      });
      out.commit(row, column, width);
    });
  });
}

inline void execute(const ColumnSum& op, Workers& workers) {
  const int64_t width = op.out.columns;
  const int64_t per_row = op.terms.columns / width;
  const int64_t segments = op.terms.rows * per_row;
  const int64_t blocks = divide_up(segments, kRowBlock);
  float* sums = workers.shared().take(blocks * width);
  workers.for_ranges(blocks, op.terms.size() / 2, [&](int64_t first, int64_t end, Scratch& scratch) {
    const Window terms(op.terms, width, scratch);
    const Window in(op.x, width, scratch);
    std::fill(sums + first * width, sums + end * width, 0.F);
    int64_t row = first * kRowBlock / per_row, column = first * kRowBlock % per_row * width;
    for (int64_t index = first * kRowBlock; index < std::min(end * kRowBlock, segments); ++index, column += width) {
      if (column == op.terms.columns) {
        ++row;
        column = 0;
      }
      float* sum = sums + index / kRowBlock * width;
      const float* term = terms.read(row, column, width);
      if (const float* x = in.read(row, column, width)) {
        const F mean(*op.statistics.at<float>(index, 0));
        const F inverse(*op.statistics.at<float>(index, 1));
        for_lanes(width, [&](auto at) {
          at.store(sum, at.load(sum) + at.load(term) * normalized(at.load(x), mean, inverse));
        });
      } else {
        for_lanes(width, [&](auto at) { at.store(sum, at.load(sum) + at.load(term)); });
      }
    }
  });
  for (int64_t block = 1; block < blocks; ++block) {
    for_lanes(width, [&](auto at) { at.store(sums, at.load(sums) + at.load(sums + block * width)); });
  }
  round_into(op.out.type, sums, width, op.out.at());
}

inline void execute(const Map& op, Workers& workers) {
  const int64_t per_row = block_count(op.out.columns);
  with_functor(op.function, [&](auto functor) {
    workers.for_ranges(op.out.rows * per_row, op.out.size() * 2, [&](int64_t first, int64_t end, Scratch& scratch) {
      const Window as(op.a, kBlock, scratch);
      const Window bs(op.b, kBlock, scratch);
      const Window cs(op.c, kBlock, scratch);
      const Window out(op.out, kBlock, scratch);
      for (int64_t block = first; block < end; ++block) {
        const int64_t row = block / per_row;
        const int64_t column = block % per_row * kBlock;
        const int64_t count = std::min(kBlock, op.out.columns - column);
        const float* a = as.read(row, column, count);
        // A functor ignores the operands that it is not given.
        const float* b = op.b ? bs.read(row, column, count) : a;
        const float* c = op.c ? cs.read(row, column, count) : a;
        float* y = out.draft(row, column);
        for_several_lanes(count, [&](auto at) { at.store(y, functor(at.load(a), at.load(b), at.load(c))); });
        out.commit(row, column, count);
      }
    });
  });
}

inline void execute(const Dropout& op, Workers& workers) {
  const int64_t width = op.out.columns;
  const DropoutMask mask(struct_in<MicrobatchScalars>(op.scalars).dropout_key, op.dropout.site, op.dropout.rate);
  workers.for_ranges(op.out.rows, op.out.size() * 4, [&](int64_t first, int64_t end, Scratch& scratch) {
    const Window in(op.x, width, scratch);
    const Window residuals(op.residual, width, scratch);
    const Window out(op.out, width, scratch);
    float* factors = scratch.take(width);
    for (int64_t r = first; r < end; ++r) {
      mask.fill_row(r, width, factors);
      const float* x = in.read(r, 0, width);
      const float* residual = residuals.read(r, 0, width);
      float* y = out.draft(r, 0);
      for_lanes(width, [&](auto at) {
        const F kept = at.load(x) * at.load(factors);
        at.store(y, residual != nullptr ? kept + at.load(residual) : kept);
      });
      out.commit(r, 0, width);
    }
  });
}

inline void execute(const Rope& op, Workers& workers) {
  const int64_t width = op.angles.columns;
  const int64_t half = width / 2;
  workers.for_ranges(op.out.rows, op.out.size(), [&](int64_t first, int64_t end, Scratch& scratch) {
    const Window in(op.x, width, scratch);
    const Window out(op.out, width, scratch);
    const F turn(op.inverse ? -1.F : 1.F);
    const F back(op.inverse ? 1.F : -1.F);
    for_segments(first, end, op.out.columns, width, [&](int64_t row, int64_t column, int64_t) {
      const float* angles = op.angles.at<float>(row % op.angles.rows);
      const float* x = in.read(row, column, width);
      float* y = out.draft(row, column);
      for_lanes(half, [&](auto at) {
        const F low = at.load(x);
        const F high = at.load(x + half);
        at.store(y, rotated(low, high, at.load(angles), at.load(angles + half) * back));
        at.store(y + half, rotated(high, low, at.load(angles), at.load(angles + half) * turn));
      });
      out.commit(row, column, width);
    });
  });
}

/// Returns the row's loss, and leaves its gradient in `y`.
inline float cross_entropy_row(const float* x, int64_t width, int32_t target, float scale, float* y) {
  const float largest = row_maximum(width, [&](auto at) { return at.load(x); });
  const float margin = largest - x[target];
  const float sum = row_sum(width, [&](auto at) {
    const F e = exp(at.load(x) - F(largest));
    at.store(y, e);
    return e;
  });
  const float inverse = 1 / sum;
  const float at_target = (y[target] * inverse - 1) * scale;
  for_lanes(width, [&](auto at) { at.store(y, at.load(y) * F(inverse) * F(scale)); });
  y[target] = at_target;
  return static_cast<float>(portable::log(sum)) + margin;
}

inline void execute(const CrossEntropy& op, Workers& workers) {
  const int64_t width = op.logits.columns;
  const float scale = op.gradient ? struct_in<MicrobatchScalars>(op.scalars).loss_gradient : 0;
  workers.for_ranges(op.logits.rows, op.logits.size() * 2, [&](int64_t first, int64_t end, Scratch& scratch) {
    const Window logits(op.logits, width, scratch);
    const Window gradient(op.gradient, width, scratch);
    float* unwanted = op.gradient ? nullptr : scratch.take(width);
    for (int64_t r = first; r < end; ++r) {
      const int32_t target = *op.targets.at<int32_t>(r);
      float* y = op.gradient ? gradient.draft(r, 0) : unwanted;
      if (target < 0) std::fill_n(y, width, 0.F);
      *op.losses.at<float>(r) = target < 0 ? 0 : cross_entropy_row(logits.read(r, 0, width), width, target, scale, y);
      gradient.commit(r, 0, width);
    }
  });
}
