#include "kernels/numbers/portable.h"

#include <cfenv>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace lockstep::portable {
namespace {

// The high parts end in zeros, so that their multiples are exact.
constexpr double kHalfPiHigh = 0x1.921fb5p+0;
constexpr double kHalfPiMiddle = 0x1.110b46p-26;
constexpr double kHalfPiLow = 0x1.1a62633145c07p-54;

double nearest_integer(double x) { return (x + 0x1.8p52) - 0x1.8p52; }

/// The Taylor series of cos(r), or with `Odd` of sin(r) / r, for |r| up to pi / 4.
template <int Odd>
double alternating_series(double r) {
  const double square = r * r;
  double sum = 1;
#pragma GCC unroll 9
  for (int n = 18 + Odd; n >= 2; n -= 2) sum = 1 - sum * (square * (1.0 / (n * (n - 1))));
  return sum;
}

double sine_after_quarter_turns(double x, int64_t extra_turns) {
  if (!(x > -0x1p50 && x < 0x1p50)) return kNan;
  const double turns = nearest_integer(x * (2 / kPi));
  const double r = ((x - turns * kHalfPiHigh) - turns * kHalfPiMiddle) - turns * kHalfPiLow;
  const int64_t quadrant = (static_cast<int64_t>(turns) + extra_turns) & 3;
  const double size = quadrant % 2 == 0 ? r * alternating_series<1>(r) : alternating_series<0>(r);
  return quadrant < 2 ? size : -size;
}

}  // namespace

double exp(double x) {
  if (x != x) return x;
  if (x < -700) return 0;
  if (x > 709) return kInfinity;
  const double n = nearest_integer(x * 1.4426950408889634);
  const double r = (x - n * kLn2High) - n * kLn2Low;
  double sum = 1;
  for (int k = 14; k >= 1; --k) sum = 1 + sum * r / k;
  return sum * std::bit_cast<double>(static_cast<uint64_t>(static_cast<int64_t>(n) + 1023) << 52);
}

double sin(double x) { return sine_after_quarter_turns(x, 0); }

double cos(double x) { return sine_after_quarter_turns(x, 1); }

double power(double base, int64_t exponent) {
  double result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result *= base;
    base *= base;
  }
  return result;
}

void set_floating_point_environment() {
#if defined(__x86_64__)
  constexpr unsigned kDefaultControl = 0x1f80;
  constexpr unsigned kStatusFlags = 0x3f;
  if ((_mm_getcsr() & ~kStatusFlags) != kDefaultControl) _mm_setcsr(kDefaultControl);
#else
  std::fesetenv(FE_DFL_ENV);
#endif
}

}  // namespace lockstep::portable
