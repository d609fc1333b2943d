// Element-wise math, written once for every back end as branch-free templates over a lane type F.
//
// A back end includes this file inside its own namespace, so it has no include guard and includes nothing. Before it
// come kernels/ops/ops.h, <limits>, and for F: construction from float, + - * / and <, and
//   fma(a, b, c), sqrt(x), abs(x), is_nan(x), select(mask, yes, no),
//   power_of_two(x): 2^n for x = n + kIntegerShift.
// It also defines LOCKSTEP_LANEWISE, which stands before each function.
// Every line here is part of the numerics version.

inline constexpr float kIntegerShift = 0x1.8p23F;
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// Passes NaN on, unlike fmaxf.
template <class F>
LOCKSTEP_LANEWISE F maximum(F a, F b) {
  return select(is_nan(a), a, select(b < a, a, b));
}

/// 0 below -60, which keeps later products clear of slow denormals. `x` must not exceed 88.
template <class F>
LOCKSTEP_LANEWISE F exp_in_range(F x) {
  const F shifted = fma(x, F(1.44269502F), F(kIntegerShift));
  const F n = shifted - F(kIntegerShift);
  const F r = fma(n, F(-0x1.7f7d1cp-20F), fma(n, F(-0x1.62e4p-1F), x));
  F sum = fma(F(1.F / 5040), r, F(1.F / 720));
  sum = fma(sum, r, F(1.F / 120));
  sum = fma(sum, r, F(1.F / 24));
  sum = fma(sum, r, F(1.F / 6));
  sum = fma(sum, r, F(0.5F));
  sum = fma(sum, r, F(1.F));
  sum = fma(sum, r, F(1.F));
  return select(x < F(-60.F), F(0.F), sum * power_of_two(shifted));
}

/// The same, and infinity above 88.
template <class F>
LOCKSTEP_LANEWISE F exp(F x) {
  return select(F(88.F) < x, F(kInfinity), exp_in_range(x));
}

inline constexpr float kLog2E = 1.44269502F;

/// 2^((score - largest) * to_octaves), for attention in hopper and ampere math. It is 1 at the largest score, 0 below
/// 2^-60, and within 1.1e-4 in between, which is less than the rounding to 16 bits that follows.
template <class F>
LOCKSTEP_LANEWISE F softmax_weight(F score, F largest, F to_octaves) {
  const F below = score - largest;
  const F shifted = fma(below, to_octaves, F(kIntegerShift));
  const F r = fma(below, to_octaves, F(kIntegerShift) - shifted);
  const F sum = fma(fma(fma(F(0.055008933F), r, F(0.24221097F)), r, F(0.6932829F)), r, F(1.F));
  return select(shifted < F(kIntegerShift - 60), F(0.F), sum * power_of_two(shifted));
}

template <class F>
struct Sigmoid {
  F value;
  F slope;
};

/// Also our tanh, as tanh(x) = 2 sigmoid(2x) - 1.
template <class F>
LOCKSTEP_LANEWISE Sigmoid<F> sigmoid(F x) {
  const F e = exp_in_range(F(0.F) - abs(x));
  const F larger = F(1.F) / (F(1.F) + e);
  const F smaller = e * larger;
  return {select(x < F(0.F), smaller, larger), smaller * larger};
}

// GELU's tanh form is x sigmoid(x (kGeluLinear + kGeluCubic x^2)).
inline constexpr float kGeluLinear = 1.59576912F;
inline constexpr float kGeluCubic = 0.0713548163F;

struct Copy {
  template <class F>
  LOCKSTEP_LANEWISE F operator()(F x, F, F) const {
    return x;
  }
};

struct Add {
  template <class F>
  LOCKSTEP_LANEWISE F operator()(F x, F y, F) const {
    return x + y;
  }
};

struct Gelu {
  template <class F>
  LOCKSTEP_LANEWISE F operator()(F x, F, F) const {
    return x * sigmoid(x * fma(x * x, F(kGeluCubic), F(kGeluLinear))).value;
  }
};

struct GeluBackward {
  template <class F>
  LOCKSTEP_LANEWISE F operator()(F x, F gradient, F) const {
    const F square = x * x;
    const Sigmoid<F> s = sigmoid(x * fma(square, F(kGeluCubic), F(kGeluLinear)));
    return gradient * fma(x * s.slope, fma(square, F(3 * kGeluCubic), F(kGeluLinear)), s.value);
  }
};

struct SwiGlu {
  template <class F>
  LOCKSTEP_LANEWISE F operator()(F gate, F up, F) const {
    return gate * sigmoid(gate).value * up;
  }
};

struct SwiGluBackward {
  template <class F>
  LOCKSTEP_LANEWISE F operator()(F gate, F up, F gradient) const {
    const Sigmoid<F> s = sigmoid(gate);
    return gradient * up * fma(gate, s.slope, s.value);
  }
};

/// Calls `loop` with the functor that `function` names.
template <class Loop>
inline void with_functor(Function function, Loop loop) {
  switch (function) {
    case Function::copy: return loop(Copy());
    case Function::gelu: return loop(Gelu());
    case Function::gelu_backward: return loop(GeluBackward());
    case Function::swiglu: return loop(SwiGlu());
    case Function::swiglu_backward: return loop(SwiGluBackward());
    case Function::add: return loop(Add());
  }
}

template <class F>
LOCKSTEP_LANEWISE F normalized(F x, F mean, F inverse_deviation) {
  return (x - mean) * inverse_deviation;
}

/// `scaled` is the output's gradient times the gain. The means are of it, and of it times `unit`.
template <class F>
LOCKSTEP_LANEWISE F norm_gradient(F scaled, F unit, F mean_scaled, F mean_aligned, F inverse_deviation) {
  return ((scaled - mean_scaled) - unit * mean_aligned) * inverse_deviation;
}

/// One coordinate of a pair turned by an angle.
template <class F>
LOCKSTEP_LANEWISE F rotated(F own, F other, F cosine, F signed_sine) {
  return fma(own, cosine, other * signed_sine);
}

template <class F>
LOCKSTEP_LANEWISE F score_gradient(F probability, F probability_gradient, F row_dot, F scale) {
  return probability * (probability_gradient - row_dot) * scale;
}

template <class F>
LOCKSTEP_LANEWISE F unless_vanishing(F moment) {
  return select(abs(moment) < F(0x1p-100F), F(0.F), moment);
}

template <class F>
LOCKSTEP_LANEWISE void adamw(const AdamScalars& scalars, F decay, F gradient, F& weight, F& m, F& v) {
  m = unless_vanishing(fma(F(scalars.beta1), m, F(scalars.rest1) * gradient));
  v = unless_vanishing(fma(F(scalars.beta2), v, F(scalars.rest2) * gradient * gradient));
  const F direction = m / fma(sqrt(v), F(scalars.root_correction), F(scalars.epsilon));
  weight = fma(direction, F(-scalars.step_size), weight * decay);
}

#undef LOCKSTEP_LANEWISE
