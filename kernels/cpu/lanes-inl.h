// The lane type that math/lanewise-inl.h is written over, on Highway's vectors. Like every -inl.h file here, this one
// is included by targets.cpp inside the namespace of each instruction set.

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Words = hn::RebindToUnsigned<Floats>;
using Vector = hn::Vec<Floats>;
using Mask = hn::Mask<Floats>;
inline constexpr int64_t kLanes = hn::MaxLanes(Floats());

struct F {
  HWY_INLINE explicit F(float x) : v(hn::Set(Floats(), x)) {}
  HWY_INLINE F(Vector vector) : v(vector) {}
  Vector v;
};

HWY_INLINE F operator+(F a, F b) { return hn::Add(a.v, b.v); }
HWY_INLINE F operator-(F a, F b) { return hn::Sub(a.v, b.v); }
HWY_INLINE F operator*(F a, F b) { return hn::Mul(a.v, b.v); }
HWY_INLINE F operator/(F a, F b) { return hn::Div(a.v, b.v); }
HWY_INLINE Mask operator<(F a, F b) { return hn::Lt(a.v, b.v); }
HWY_INLINE F fma(F a, F b, F c) { return hn::MulAdd(a.v, b.v, c.v); }
HWY_INLINE F sqrt(F x) { return hn::Sqrt(x.v); }
HWY_INLINE F abs(F x) { return hn::Abs(x.v); }
HWY_INLINE Mask is_nan(F x) { return hn::IsNaN(x.v); }
HWY_INLINE F select(Mask mask, F yes, F no) { return hn::IfThenElse(mask, yes.v, no.v); }
HWY_INLINE F power_of_two(F shifted) {
  return hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::Add(hn::BitCast(Words(), shifted.v), hn::Set(Words(), 127))));
}

HWY_INLINE hn::Vec<Words> canonical_words(F x) {
  return hn::BitCast(Words(), select(is_nan(x), hn::BitCast(Floats(), hn::Set(Words(), kCanonicalNan)), x).v);
}

/// A whole vector's place in a row.
struct Whole {
  int64_t index;

  HWY_INLINE F load(const float* row) const { return hn::LoadU(Floats(), row + index); }
  HWY_INLINE void store(float* row, F x) const { hn::StoreU(x.v, Floats(), row + index); }
  HWY_INLINE static F or_else(F x, float) { return x; }
};

/// The place of a row's last, short vector.
struct Tail {
  int64_t index;
  int64_t count;

  HWY_INLINE Mask inside() const { return hn::FirstN(Floats(), count); }
  HWY_INLINE F load(const float* row) const {
#if HWY_MEM_OPS_MIGHT_FAULT
    std::array<float, kLanes> copy{};
    std::copy_n(row + index, count, copy.data());
    return hn::LoadU(Floats(), copy.data());
#else
    return hn::MaskedLoad(inside(), Floats(), row + index);
#endif
  }
  HWY_INLINE void store(float* row, F x) const {
#if HWY_MEM_OPS_MIGHT_FAULT
    std::array<float, kLanes> copy{};
    hn::StoreU(x.v, Floats(), copy.data());
    std::copy_n(copy.data(), count, row + index);
#else
    hn::BlendedStore(x.v, inside(), Floats(), row + index);
#endif
  }
  /// `x`, with `outside` in the lanes beyond the row.
  HWY_INLINE F or_else(F x, float outside) const { return select(inside(), x, F(outside)); }
};

/// Calls `body(place)` for each vector of a row of `count` elements.
template <class Body>
HWY_INLINE HWY_FLATTEN void for_lanes(int64_t count, const Body& body) {
  int64_t index = 0;
  for (; index + kLanes <= count; index += kLanes) body(Whole{index});
  if (index < count) body(Tail{index, count - index});
}
