// Rows of any storage type as FP32, and the ordered sum and the maximum along a row.

inline void widen(Type type, const std::byte* from, int64_t count, float* to) {
  int64_t i = 0;
  if (type == Type::fp32) {
    for_lanes(count, [&](auto at) { at.store(to, at.load(reinterpret_cast<const float*>(from))); });
    return;
  }
  for (; type == Type::bf16 && i + kLanes <= count; i += kLanes) {
    const auto bits = hn::LoadU(hn::Rebind<uint16_t, Floats>(), reinterpret_cast<const uint16_t*>(from) + i);
    hn::StoreU(hn::BitCast(Floats(), hn::ShiftLeft<16>(hn::PromoteTo(Words(), bits))), Floats(), to + i);
  }
  for (; type == Type::fp16 && i + kLanes <= count; i += kLanes) {
    const auto halves =
        hn::LoadU(hn::Rebind<hwy::float16_t, Floats>(), reinterpret_cast<const hwy::float16_t*>(from) + i);
    hn::StoreU(hn::PromoteTo(Floats(), halves), Floats(), to + i);
  }
  for (; i < count; ++i) to[i] = load_value(type, from + 2 * i);
}

inline void round_into(Type type, const float* from, int64_t count, std::byte* to) {
  int64_t i = 0;
  if (type == Type::fp32) {
    if (reinterpret_cast<const std::byte*>(from) != to) std::memcpy(to, from, count * sizeof(float));
    return;
  }
  for (; type == Type::bf16 && i + kLanes <= count; i += kLanes) {
    const hn::Rebind<uint16_t, Floats> halves;
    const auto bits = canonical_words(Whole{i}.load(from));
    const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(Words(), 1));
    const auto rounded = hn::ShiftRight<16>(hn::Add(hn::Add(bits, hn::Set(Words(), 0x7fff)), odd));
    hn::StoreU(hn::DemoteTo(halves, hn::BitCast(hn::RebindToSigned<Floats>(), rounded)), halves,
               reinterpret_cast<uint16_t*>(to) + i);
  }
  for (; type == Type::fp16 && i + kLanes <= count; i += kLanes) {
    const hn::Rebind<hwy::float16_t, Floats> halves;
    hn::StoreU(hn::DemoteTo(halves, Whole{i}.load(from).v), halves, reinterpret_cast<hwy::float16_t*>(to) + i);
  }
  for (; i < count; ++i) store_value(type, to + 2 * i, from[i]);
}

/// The hardware does not foresee a jump to the next row of a narrow view, so loops over one ask this far ahead.
inline constexpr int64_t kRowsAhead = 8;

HWY_INLINE void prefetch_row(const Tensor& tensor, int64_t row) {
  if (row >= tensor.rows) return;
  const std::byte* start = tensor.at(row);
  for (int64_t byte = 0; byte < tensor.columns * size_of(tensor.type); byte += 64) __builtin_prefetch(start + byte);
}

/// Reaches a tensor piece by piece as FP32: in place if it is FP32, and otherwise through a copy. A piece holds at most
/// `capacity` elements and lasts until the next is asked for.
class Window {
 public:
  Window(const Tensor& tensor, int64_t capacity, Scratch& scratch)
      : tensor_(tensor), copy_(tensor && tensor.type != Type::fp32 ? scratch.take(capacity) : nullptr) {}

  /// Null for an operand that is left out.
  HWY_INLINE const float* read(int64_t row, int64_t column, int64_t count) const {
    if (copy_ == nullptr) return tensor_ ? tensor_.at<float>(row, column) : nullptr;
    widen(tensor_.type, tensor_.at(row, column), count, copy_);
    return copy_;
  }
  /// Where to put results, which `commit` then stores.
  HWY_INLINE float* draft(int64_t row, int64_t column) const {
    return copy_ != nullptr ? copy_ : tensor_.at<float>(row, column);
  }
  HWY_INLINE void commit(int64_t row, int64_t column, int64_t count) const {
    if (copy_ != nullptr) round_into(tensor_.type, copy_, count, tensor_.at(row, column));
  }

 private:
  const Tensor& tensor_;
  float* copy_;
};

/// Adds the upper half of the lanes to the lower, until one is left.
template <class Tag>
HWY_INLINE float add_lanes_by_halving(Tag tag, hn::Vec<Tag> partials) {
  if constexpr (hn::MaxLanes(Tag()) == 1) {
    return hn::GetLane(partials);
  } else {
    const hn::Half<decltype(tag)> half;
    return add_lanes_by_halving(half, hn::Add(hn::LowerHalf(half, partials), hn::UpperHalf(half, partials)));
  }
}

template <class Term>
HWY_INLINE HWY_FLATTEN float block_sum(int64_t first, int64_t end, const Term& term) {
  constexpr int64_t kVectors = kPartials / kLanes;
  Vector partials[kVectors];
  for (Vector& partial : partials) partial = hn::Zero(Floats());
  int64_t index = first;
  for (; index + kPartials <= end; index += kPartials) {
#pragma GCC unroll 8
    for (int64_t p = 0; p < kVectors; ++p) partials[p] = hn::Add(partials[p], term(Whole{index + p * kLanes}).v);
  }
#pragma GCC unroll 8
  for (int64_t p = 0; p < kVectors; ++p, index += kLanes) {
    if (index >= end) break;
    const Tail tail{index, std::min(kLanes, end - index)};
    partials[p] = hn::Add(partials[p], tail.or_else(term(tail), 0).v);
  }
  for (int64_t half = kVectors / 2; half >= 1; half /= 2) {
    for (int64_t p = 0; p < half; ++p) partials[p] = hn::Add(partials[p], partials[p + half]);
  }
  return add_lanes_by_halving(Floats(), partials[0]);
}

/// The sum along a row of `term(place)`. A row has at most kBlock blocks, so their results are one more block.
template <class Term>
HWY_INLINE float row_sum(int64_t count, const Term& term) {
  if (count <= kBlock) return block_sum(0, count, term);
  std::array<float, kPartials> partials{};
  for (int64_t first = 0; first < count; first += kBlock) {
    partials[first / kBlock % kPartials] += block_sum(first, std::min(first + kBlock, count), term);
  }
  return scalar::add_by_halving(partials);
}

/// May miss a NaN. Its callers go on to sum exp(x - maximum), which the NaN reaches anyway.
template <class Term>
HWY_INLINE float row_maximum(int64_t count, const Term& term) {
  Vector largest = hn::Set(Floats(), -kInfinity);
  for_lanes(count, [&](auto at) { largest = hn::Max(largest, at.or_else(term(at), -kInfinity).v); });
  return hn::GetLane(hn::MaxOfLanes(Floats(), largest)) + 0.F;
}
