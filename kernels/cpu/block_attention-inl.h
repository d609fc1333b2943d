// Causal attention in hopper and ampere math, in strips of queries. Masked scores take part as zeros.

/// A multiple of every block's length, so that the chains of dK and dV go on from strip to strip.
inline constexpr int64_t kQueryStrip = 64;

/// A matrix of rounded weights, as the left operand of a product.
class Weights {
 public:
  Weights(Type type, int64_t columns, Scratch& scratch)
      : buffer_{0, scratch.take<std::byte>(kQueryStrip * columns * size_of(type))},
        all_(dense_view(buffer_, type, kQueryStrip, columns)) {}
  Weights(const Weights&) = delete;
  Weights& operator=(const Weights&) = delete;

  /// Zeros follow the first `count` of `values`, up to `end`.
  void set_row(int64_t row, const float* values, int64_t count, int64_t end) const {
    round_into(all_.type, values, count, all_.at(row));
    std::memset(all_.at(row, count), 0, (end - count) * size_of(all_.type));
  }
  Tensor corner(int64_t rows, int64_t columns) const { return all_.row_range(0, rows).column_range(0, columns); }

 private:
  Buffer buffer_;
  Tensor all_;
};

/// What both passes share for one sequence and key head.
struct StripWork {
  template <class Kind>
  StripWork(const Kind& op, int64_t sequence, int64_t key_head, Scratch& scratch)
      : shape(op.shape),
        sequence(sequence),
        queries(op.q.rows / shape.sequences),
        keys(shape.first_position + queries),
        to_octaves(shape.scale * kLog2E),
        k(own(op.k, key_head).row_range(0, keys)),
        v(own(op.v, key_head).row_range(0, keys)),
        chains(shape.math, scratch),
        scores(Chains::take_sums(scratch, kQueryStrip, keys)),
        features(Chains::take_sums(scratch, kQueryStrip, shape.head_size)),
        weights(op.q.type, keys, scratch),
        dropout(shape, op.scalars, queries, scratch) {}

  Tensor own(const Tensor& tensor, int64_t head) const { return head_of(tensor, shape, sequence, head); }
  void store(const Rows<float>& from, const Tensor& to) const {
    for (int64_t r = 0; r < to.rows; ++r) round_into(to.type, from.shifted(r, 0).data, to.columns, to.at(r));
  }

  const AttentionShape& shape;
  const int64_t sequence, queries, keys;
  const float to_octaves;
  const Tensor k, v;
  const Chains chains;
  const Rows<float> scores, features;
  const Weights weights;
  const AttentionDropout dropout;
};

/// Turns one row of scores into weights. For each block of keys, `shrinks` gets what the sums before it are scaled by.
inline void weigh_row(const StripWork& work, float* row, int64_t seen, const float* factors, float* shrinks,
                      float* saved) {
  float largest = -kInfinity;
  std::array<float, kKeyPartials> sums{};
  for (int64_t first = 0; first < seen; first += work.shape.key_block) {
    const int64_t count = std::min(work.shape.key_block, seen - first);
    float* block = row + first;
    const float before = largest;
    largest = scalar::maximum(largest, row_maximum(count, [&](auto at) { return at.load(block); }));
    const float shrink = *shrinks++ = hn::GetLane(softmax_weight(F(before), F(largest), F(work.to_octaves)).v);
    for_lanes(count, [&](auto at) {
      Whole{at.index}.store(block, at.or_else(softmax_weight(at.load(block), F(largest), F(work.to_octaves)), 0));
    });
    for (float& sum : sums) sum *= shrink;
    for (int64_t j = 0; j < count; j += kKeyPartials) {
      for (int64_t p = 0; p < kKeyPartials; ++p) sums[p] += j + p < count ? block[j + p] : 0;
    }
  }
  if (factors != nullptr) for_lanes(seen, [&](auto at) { at.store(row, at.load(row) * at.load(factors)); });
  saved[0] = largest;
  saved[1] = 1 / scalar::add_by_halving(sums);
}

inline void attend_in_blocks(const Attention& op, int64_t sequence, int64_t head, Scratch& scratch) {
  const AttentionShape& shape = op.shape;
  const StripWork work(op, sequence, head / (shape.heads / shape.key_heads), scratch);
  const int64_t blocks = divide_up(work.keys, shape.key_block);
  float* shrinks = scratch.take(kQueryStrip * blocks);
  const auto scale_row = [&](int64_t i, float factor) {
    float* row = work.features.shifted(i, 0).data;
    for_lanes(work.features.stride, [&](auto at) { at.store(row, at.load(row) * F(factor)); });
  };
  for (int64_t first = 0; first < work.queries; first += kQueryStrip) {
    const int64_t count = std::min(kQueryStrip, work.queries - first);
    const int64_t end = shape.first_position + first + count;
    const auto saved = [&](int64_t i) { return op.saved.at<float>(sequence * work.queries + first + i, 2 * head); };
    work.chains.start(work.own(op.q, head).row_range(first, count), work.k.row_range(0, end).transposed(), work.scores);
    std::fill_n(shrinks, count * blocks, 1.F);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t seen = shape.first_position + first + i + 1;
      float* row = work.scores.shifted(i, 0).data;
      weigh_row(work, row, seen, work.dropout.factors(sequence, head, first + i), shrinks + i * blocks, saved(i));
      work.weights.set_row(i, row, seen, end);
    }
    std::fill_n(work.features.data, count * work.features.stride, 0.F);
    for (int64_t key = 0; key < end; key += shape.key_block) {
      const int64_t keys = std::min(shape.key_block, end - key);
      for (int64_t i = 0; i < count; ++i) scale_row(i, shrinks[i * blocks + key / shape.key_block]);
      work.chains.carry(work.weights.corner(count, end).column_range(key, keys), work.v.row_range(key, keys),
                        work.features);
    }
    for (int64_t i = 0; i < count; ++i) scale_row(i, saved(i)[1]);
    work.store(work.features, work.own(op.out, head).row_range(first, count));
  }
}

/// The backward pass of one key head and its query heads. It is one task, because dK and dV chain over all of them.
class KeyHeadInBlocks {
 public:
  KeyHeadInBlocks(const AttentionBackward& op, int64_t sequence, int64_t key_head, Scratch& scratch)
      : op_(op),
        key_head_(key_head),
        work_(op, sequence, key_head, scratch),
        dp_(Chains::take_sums(scratch, kQueryStrip, work_.keys)),
        dk_(Chains::take_sums(scratch, work_.keys, op.shape.head_size)),
        dv_(Chains::take_sums(scratch, work_.keys, op.shape.head_size)),
        ds_(op.q.type, work_.keys, scratch),
        gradient_(op.gradient, op.shape.head_size, scratch),
        attended_(op.attended, op.shape.head_size, scratch) {}

  void run() const {
    for (const Rows<float>& sums : {dk_, dv_}) std::fill_n(sums.data, work_.keys * sums.stride, 0.F);
    const int64_t group = op_.shape.heads / op_.shape.key_heads;
    for (int64_t head = key_head_ * group; head < (key_head_ + 1) * group; ++head) {
      for (int64_t first = 0; first < work_.queries; first += kQueryStrip)
        run_strip(head, first, std::min(kQueryStrip, work_.queries - first));
    }
    work_.store(dk_, work_.own(op_.dk, key_head_));
    work_.store(dv_, work_.own(op_.dv, key_head_));
  }

 private:
  void run_strip(int64_t head, int64_t first, int64_t count) const {
    const int64_t end = op_.shape.first_position + first + count;
    const Tensor q = work_.own(op_.q, head).row_range(first, count);
    const Tensor gradient = work_.own(op_.gradient, head).row_range(first, count);
    const Tensor k = work_.k.row_range(0, end);
    work_.chains.start(q, k.transposed(), work_.scores);
    work_.chains.start(gradient, work_.v.row_range(0, end).transposed(), dp_);
    for (int64_t i = 0; i < count; ++i) differentiate_row(head, first + i, i, end);
    work_.chains.start(ds_.corner(count, end), k, work_.features);
    work_.store(work_.features, work_.own(op_.dq, head).row_range(first, count));
    work_.chains.carry(ds_.corner(count, end).transposed(), q, dk_);
    work_.chains.carry(work_.weights.corner(count, end).transposed(), gradient, dv_);
  }

  void differentiate_row(int64_t head, int64_t query, int64_t i, int64_t end) const {
    const int64_t seen = op_.shape.first_position + query + 1;
    const int64_t token = work_.sequence * work_.queries + query;
    const int64_t size = op_.shape.head_size;
    const float* saved = op_.saved.at<float>(token, 2 * head);
    const float* gradient = gradient_.read(token, head * size, size);
    const float* attended = attended_.read(token, head * size, size);
    const float* factors = work_.dropout.factors(work_.sequence, head, query);
    float* p = work_.scores.shifted(i, 0).data;
    float* ds = dp_.shifted(i, 0).data;
    const F row_dot(row_sum(size, [&](auto at) { return at.load(gradient) * at.load(attended); }));
    for_lanes(seen, [&](auto at) {
      const F factor = factors != nullptr ? at.load(factors) : F(1.F);
      const F probability = softmax_weight(at.load(p), F(saved[0]), F(work_.to_octaves)) * F(saved[1]);
      at.store(ds, score_gradient(probability, at.load(ds) * factor, row_dot, F(op_.shape.scale)));
      at.store(p, probability * factor);
    });
    work_.weights.set_row(i, p, seen, end);
    ds_.set_row(i, ds, seen, end);
  }

  const AttentionBackward& op_;
  int64_t key_head_;
  StripWork work_;
  Rows<float> dp_, dk_, dv_;
  Weights ds_;
  Window gradient_, attended_;
};
