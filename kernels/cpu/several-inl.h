// A lane type of several vectors. A long chain of arithmetic leaves the pipelines waiting unless several run abreast,
// and processors do not look far enough ahead to find the next one by themselves.

/// More would not fit the registers.
inline constexpr int kAbreast = HWY_TARGET == HWY_AVX2 ? 3 : 4;

struct Several {
  HWY_INLINE Several() {}
  HWY_INLINE explicit Several(float x) {
#pragma GCC unroll 4
    for (Vector& one : v) one = hn::Set(Floats(), x);
  }
  Vector v[kAbreast];
};

struct SeveralMasks {
  Mask v[kAbreast];
};

#define LOCKSTEP_ABREAST(Result, each)                                             \
  {                                                                                \
    Result result;                                                                 \
    _Pragma("GCC unroll 4") for (int i = 0; i < kAbreast; ++i) result.v[i] = each; \
    return result;                                                                 \
  }
// clang-format off
HWY_INLINE Several operator+(Several a, Several b) LOCKSTEP_ABREAST(Several, hn::Add(a.v[i], b.v[i]))
HWY_INLINE Several operator-(Several a, Several b) LOCKSTEP_ABREAST(Several, hn::Sub(a.v[i], b.v[i]))
HWY_INLINE Several operator*(Several a, Several b) LOCKSTEP_ABREAST(Several, hn::Mul(a.v[i], b.v[i]))
HWY_INLINE Several operator/(Several a, Several b) LOCKSTEP_ABREAST(Several, hn::Div(a.v[i], b.v[i]))
HWY_INLINE SeveralMasks operator<(Several a, Several b) LOCKSTEP_ABREAST(SeveralMasks, hn::Lt(a.v[i], b.v[i]))
HWY_INLINE Several fma(Several a, Several b, Several c) LOCKSTEP_ABREAST(Several, hn::MulAdd(a.v[i], b.v[i], c.v[i]))
HWY_INLINE Several abs(Several x) LOCKSTEP_ABREAST(Several, hn::Abs(x.v[i]))
HWY_INLINE Several select(SeveralMasks mask, Several yes, Several no)
    LOCKSTEP_ABREAST(Several, hn::IfThenElse(mask.v[i], yes.v[i], no.v[i]))
HWY_INLINE Several power_of_two(Several shifted) LOCKSTEP_ABREAST(Several, power_of_two(F(shifted.v[i])).v)
HWY_INLINE Several load_several(const float* from) LOCKSTEP_ABREAST(Several, hn::LoadU(Floats(), from + i * kLanes))
#undef LOCKSTEP_ABREAST
    // clang-format on

    /// Their place in a row.
    struct Stretch {
  int64_t index;

  HWY_INLINE Several load(const float* row) const { return load_several(row + index); }
  HWY_INLINE void store(float* row, Several x) const {
#pragma GCC unroll 4
    for (int i = 0; i < kAbreast; ++i) hn::StoreU(x.v[i], Floats(), row + index + i * kLanes);
  }
};

/// As `for_lanes`, with several vectors at a time as far as they go.
template <class Body>
HWY_INLINE HWY_FLATTEN void for_several_lanes(int64_t count, const Body& body) {
  int64_t index = 0;
  for (; index + kAbreast * kLanes <= count; index += kAbreast * kLanes) body(Stretch{index});
  for (; index + kLanes <= count; index += kLanes) body(Whole{index});
  if (index < count) body(Tail{index, count - index});
}
