// Causal attention in blocks of queries, on the product's tiles. A block holds whole rows of scores, so nothing is
// rescaled, and memory grows with the context and not with its square. Tiles stop at the diagonal, and the
// masked scores inside one take part as zeros.

inline constexpr int64_t kQueryBlock = 48;

/// What the forward and backward passes share for one key head of one sequence.
class HeadWork {
 public:
  HeadWork(const AttentionShape& shape, const Tensor& scalars, int64_t queries, Scratch& scratch)
      : shape(shape),
        queries(queries),
        keys(shape.first_position + queries),
        // The room for `zero_masked` also keeps the rows of a power-of-two context out of each other's cache sets.
        key_stride(round_up(keys, kLanes) + round_up(kTileRows, kLanes)),
        feature_stride(round_up(shape.head_size, kLanes)),
        dropout(shape, scalars, queries, scratch),
        scratch_(scratch),
        packer_(scratch, std::max(keys, shape.head_size), std::max(keys, shape.head_size)) {}

  void pack(const Tensor& b, const Panels& panels) const { packer_.pack(b, panels); }
  Panels packed(const Tensor& b) const {
    const Panels panels = Panels::take(scratch_, b.rows, b.columns);
    pack(b, panels);
    return panels;
  }
  Rows<float> take_scores() const { return {scratch_.take(kQueryBlock * key_stride), key_stride}; }
  Rows<float> take_features(int64_t rows) const { return {scratch_.take(rows * feature_stride), feature_stride}; }

  static Left widened(const Tensor& block, const Rows<float>& to) {
    for (int64_t r = 0; r < block.rows; ++r) {
      prefetch_row(block, r + kRowsAhead);
      widen(block.type, block.at(r), block.columns, to.shifted(r, 0).data);
    }
    return {to.data, to.stride, 1};
  }

  const AttentionShape& shape;
  const int64_t queries;
  const int64_t keys;
  const int64_t key_stride;
  const int64_t feature_stride;
  const AttentionDropout dropout;

 private:
  Scratch& scratch_;
  Packer packer_;
};

/// Zeroes a row's masked scores, as far as any tile that has one of its own reaches.
HWY_INLINE void zero_masked(float* row, int64_t seen) {
  for (int64_t j = 0; j < kTileRows; j += kLanes) Whole{seen + j}.store(row, F(0.F));
}

// In these three, the first of `count` queries sees `seen` keys, and each further one another.

/// out[query, key] = features[query] . b[key]
inline void multiply_to_scores(const Left& features, const Panels& b, int64_t count, int64_t seen, int64_t size,
                               const Rows<float>& out) {
  for (int64_t i = 0; i < count; i += kTileRows) {
    const int64_t rows = std::min<int64_t>(kTileRows, count - i);
    multiply(features.shifted(i, 0), b, rows, seen + i + rows - 1, size, {.out = out.shifted(i, 0)});
  }
}

/// out[query] = the sum over keys of scores[query, key] b[key]
inline void multiply_over_keys(const Rows<float>& scores, const Panels& b, int64_t count, int64_t seen, int64_t size,
                               const Rows<float>& out) {
  for (int64_t i = 0; i < count; i += kTileRows) {
    const int64_t rows = std::min<int64_t>(kTileRows, count - i);
    multiply({scores.shifted(i, 0).data, scores.stride, 1}, b, rows, size, seen + i + rows - 1,
             {.out = out.shifted(i, 0)});
  }
}

/// sums[key] += the sum over queries of scores[query, key] b[query]
inline void multiply_over_queries(const Rows<float>& scores, const Panels& b, int64_t count, int64_t seen, int64_t size,
                                  const Rows<float>& sums) {
  const int64_t keys = seen + count - 1;
  for (int64_t j = 0; j < keys; j += kTileRows) {
    const int64_t first = std::max<int64_t>(j + 1 - seen, 0);
    const Rows<float> own = sums.shifted(j, 0);
    multiply({scores.shifted(first, j).data, 1, scores.stride}, {b.at(first, 0), b.depth},
             std::min<int64_t>(kTileRows, keys - j), size, count - first,
             {.out = own, .start = {own.data, own.stride}});
  }
}

/// Turns a block's chains into exponentials, and saves each row's maximum and inverse sum. Each pass goes over all
/// rows, so that one row's last, slow steps overlap with the next one's.
template <class Saved>
HWY_INLINE void exponentiate(const Rows<float>& scores, int64_t count, int64_t seen, float scale, const Saved& saved) {
  for (int64_t i = 0; i < count; ++i) {
    const float* row = scores.shifted(i, 0).data;
    saved(i)[0] = row_maximum(seen + i, [&](auto at) { return Whole{at.index}.load(row) * F(scale); });
  }
  for (int64_t i = 0; i < count; ++i) {
    float* row = scores.shifted(i, 0).data;
    const float largest = saved(i)[0];
    for_several_lanes(round_up(seen + i, kLanes), [&](auto at) {
      using Lanes = decltype(at.load(row));
      at.store(row, exp(at.load(row) * Lanes(scale) - Lanes(largest)));
    });
  }
  for (int64_t i = 0; i < count; ++i) {
    const float* row = scores.shifted(i, 0).data;
    saved(i)[1] = 1 / row_sum(seen + i, [&](auto at) { return Whole{at.index}.load(row); });
  }
}

inline void attend(const Attention& op, int64_t sequence, int64_t head, Scratch& scratch) {
  const AttentionShape& shape = op.shape;
  const HeadWork work(shape, op.scalars, op.q.rows / shape.sequences, scratch);
  const int64_t key_head = head / (shape.heads / shape.key_heads);
  const Panels keys = work.packed(head_of(op.k, shape, sequence, key_head).row_range(0, work.keys).transposed());
  const Panels values = work.packed(head_of(op.v, shape, sequence, key_head).row_range(0, work.keys));
  const Tensor q = head_of(op.q, shape, sequence, head);
  const Tensor out = head_of(op.out, shape, sequence, head);
  const Rows<float> scores = work.take_scores();
  const Rows<float> features = work.take_features(kQueryBlock);
  for (int64_t first = 0; first < work.queries; first += kQueryBlock) {
    const int64_t count = std::min(kQueryBlock, work.queries - first);
    const int64_t seen = shape.first_position + first + 1;
    const auto saved = [&](int64_t i) { return op.saved.at<float>(sequence * work.queries + first + i, 2 * head); };
    multiply_to_scores(HeadWork::widened(q.row_range(first, count), features), keys, count, seen, shape.head_size,
                       scores);
    exponentiate(scores, count, seen, shape.scale, saved);
    for (int64_t i = 0; i < count; ++i) {
      float* row = scores.shifted(i, 0).data;
      if (const float* factors = work.dropout.factors(sequence, head, first + i))
        for_lanes(seen + i, [&](auto at) { Whole{at.index}.store(row, Whole{at.index}.load(row) * at.load(factors)); });
      zero_masked(row, seen + i);
    }
    multiply_over_keys(scores, values, count, seen, shape.head_size, features);
    for (int64_t i = 0; i < count; ++i) {
      float* row = features.shifted(i, 0).data;
      const F inverse(saved(i)[1]);
      for_lanes(work.feature_stride, [&](auto at) { at.store(row, at.load(row) * inverse); });
      round_into(out.type, row, shape.head_size, out.at(first + i));
    }
  }
}

inline void execute(const Attention& op, Workers& workers) {
  const bool in_blocks = is_block_math(op.shape.math);
  const int64_t work = op.q.size() * op.k.rows / op.shape.sequences / (in_blocks ? 2 : 8);
  workers.for_each(op.shape.sequences * op.shape.heads, work, [&](int64_t task, Scratch& scratch) {
    (in_blocks ? attend_in_blocks : attend)(op, task / op.shape.heads, task % op.shape.heads, scratch);
  });
}

/// The backward pass of one key head and its query heads. It is one task, because dK and dV chain over all of them.
class KeyHeadBackward {
 public:
  KeyHeadBackward(const AttentionBackward& op, int64_t sequence, int64_t key_head, Scratch& scratch)
      : op_(op),
        shape_(op.shape),
        sequence_(sequence),
        key_head_(key_head),
        work_(op.shape, op.scalars, op.q.rows / op.shape.sequences, scratch),
        keys_(work_.packed(own(op.k, key_head))),
        keys_transposed_(work_.packed(own(op.k, key_head).transposed())),
        values_transposed_(work_.packed(own(op.v, key_head).transposed())),
        block_panels_(Panels::take(scratch, kQueryBlock, shape_.head_size)),
        p_(work_.take_scores()),
        ds_(work_.take_scores()),
        q_(work_.take_features(kQueryBlock)),
        gradient_(work_.take_features(kQueryBlock)),
        attended_(work_.take_features(kQueryBlock)),
        dk_(work_.take_features(work_.keys)),
        dv_(work_.take_features(work_.keys)) {}

  void run() const {
    for (const Rows<float>& sums : {dk_, dv_}) std::fill_n(sums.data, work_.keys * sums.stride, 0.F);
    const int64_t group = shape_.heads / shape_.key_heads;
    for (int64_t head = key_head_ * group; head < (key_head_ + 1) * group; ++head) {
      for (int64_t first = 0; first < work_.queries; first += kQueryBlock) {
        run_block(head, first, std::min(kQueryBlock, work_.queries - first));
      }
    }
    store(dk_, own(op_.dk, key_head_));
    store(dv_, own(op_.dv, key_head_));
  }

 private:
  Tensor own(const Tensor& tensor, int64_t head) const { return head_of(tensor, shape_, sequence_, head); }

  static void store(const Rows<float>& from, const Tensor& to) {
    for (int64_t r = 0; r < to.rows; ++r) round_into(to.type, from.shifted(r, 0).data, to.columns, to.at(r));
  }

  void run_block(int64_t head, int64_t first, int64_t count) const {
    const int64_t seen = shape_.first_position + first + 1;
    const int64_t size = shape_.head_size;
    const Tensor q = own(op_.q, head).row_range(first, count);
    const Tensor gradient = own(op_.gradient, head).row_range(first, count);
    multiply_to_scores(HeadWork::widened(q, q_), keys_transposed_, count, seen, size, p_);
    multiply_to_scores(HeadWork::widened(gradient, gradient_), values_transposed_, count, seen, size, ds_);
    HeadWork::widened(own(op_.attended, head).row_range(first, count), attended_);
    std::array<float, kQueryBlock> dots{};
    for (int64_t i = 0; i < count; ++i) {
      const float *row = gradient_.shifted(i, 0).data, *attended = attended_.shifted(i, 0).data;
      dots[i] = row_sum(size, [&](auto at) { return at.load(row) * at.load(attended); });
    }
    for (int64_t i = 0; i < count; ++i) differentiate_row(head, first + i, i, dots[i]);

    multiply_over_keys(ds_, keys_, count, seen, size, q_);
    store(q_, own(op_.dq, head).row_range(first, count));
    // Closing a chain after each block only turns -0 into +0, as closing it at the end would.
    work_.pack(q, block_panels_);
    multiply_over_queries(ds_, block_panels_, count, seen, size, dk_);
    work_.pack(gradient, block_panels_);
    multiply_over_queries(p_, block_panels_, count, seen, size, dv_);
  }

  /// Turns row `i` of the two blocks of chains into probabilities and score gradients.
  void differentiate_row(int64_t head, int64_t query, int64_t i, float dot) const {
    const int64_t seen = shape_.first_position + query + 1;
    const float* saved = op_.saved.at<float>(sequence_ * work_.queries + query, 2 * head);
    const float* factors = work_.dropout.factors(sequence_, head, query);
    float* p = p_.shifted(i, 0).data;
    float* ds = ds_.shifted(i, 0).data;
    const float scale = shape_.scale, largest = saved[0], inverse = saved[1];
    for_several_lanes(factors != nullptr ? seen : round_up(seen, kLanes), [&](auto at) {
      using Lanes = decltype(at.load(p));
      const Lanes probability = exp(at.load(p) * Lanes(scale) - Lanes(largest)) * Lanes(inverse);
      const auto kept = [&](Lanes x) { return factors != nullptr ? x * at.load(factors) : x; };
      at.store(ds, score_gradient(probability, kept(at.load(ds)), Lanes(dot), Lanes(scale)));
      at.store(p, kept(probability));
    });
    zero_masked(p, seen);
    zero_masked(ds, seen);
  }

  const AttentionBackward& op_;
  const AttentionShape& shape_;
  int64_t sequence_;
  int64_t key_head_;
  HeadWork work_;
  Panels keys_, keys_transposed_, values_transposed_, block_panels_;
  Rows<float> p_, ds_, q_, gradient_, attended_, dk_, dv_;
};

inline void execute(const AttentionBackward& op, Workers& workers) {
  const int64_t key_heads = op.shape.key_heads;
  const bool in_blocks = is_block_math(op.shape.math);
  const int64_t work = op.q.size() * op.k.rows / op.shape.sequences / (in_blocks ? 1 : 4);
  workers.for_each(op.shape.sequences * key_heads, work, [&](int64_t task, Scratch& scratch) {
    if (in_blocks) return KeyHeadInBlocks(op, task / key_heads, task % key_heads, scratch).run();
    KeyHeadBackward(op, task / key_heads, task % key_heads, scratch).run();
  });
}
