// The dropout of attention's probabilities, a row at a time.

class AttentionDropout {
 public:
  AttentionDropout(const AttentionShape& shape, const Tensor& scalars, int64_t queries, Scratch& scratch)
      : shape_(shape), queries_(queries), factors_(scratch.take(shape.first_position + queries)) {
    if (shape.dropout.rate > 0) {
      mask_.emplace(struct_in<MicrobatchScalars>(scalars).dropout_key, shape.dropout.site, shape.dropout.rate);
    }
  }

  /// Of a query's keys, or null if there is no dropout. They last until the next call.
  const float* factors(int64_t sequence, int64_t head, int64_t query) const {
    if (!mask_) return nullptr;
    mask_->fill_row((sequence * shape_.heads + head) * queries_ + query, shape_.first_position + query + 1, factors_);
    return factors_;
  }

 private:
  const AttentionShape& shape_;
  int64_t queries_;
  float* factors_;
  std::optional<DropoutMask> mask_;
};
