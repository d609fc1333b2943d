// Elementary functions in FP64, from additions, multiplications and divisions alone. They stand in for libm, whose
// results differ between machines, wherever a host scalar reaches the state. docs/numerics.md has their errors.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <limits>

namespace lockstep::portable {

constexpr double kPi = 3.141592653589793;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
// The high part ends in zeros, so that its multiples are exact.
constexpr double kLn2High = 0x1.62e42feep-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

/// 0 below -700 and infinity above 709.
double exp(double x);
/// Accurate for angles up to 2^26.
double sin(double x);
double cos(double x);
/// By repeated squaring. `exponent` must not be negative.
double power(double base, int64_t exponent);

/// Here, because the GPU takes it too.
constexpr double log(double x) {
  if (!(x > 0)) return x == 0 ? -kInfinity : kNan;
  if (x == kInfinity) return x;
  const int lifted = x < 0x1p-1022 ? 54 : 0;
  const auto bits = std::bit_cast<int64_t>(lifted != 0 ? x * 0x1p54 : x);
  // x = m * 2^exponent, with m between sqrt(1/2) and sqrt(2).
  const int64_t exponent = (bits - std::bit_cast<int64_t>(0.7071067811865476)) >> 52;
  const auto m = std::bit_cast<double>(bits - exponent * (int64_t{1} << 52));
  const double s = (m - 1) / (m + 1);
  const double square = s * s;
  double tail = 0;
  for (const double term :
       {1.0 / 23, 1.0 / 21, 1.0 / 19, 1.0 / 17, 1.0 / 15, 1.0 / 13, 1.0 / 11, 1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3}) {
    tail = (tail + term) * square;
  }
  const auto n = static_cast<double>(exponent - lifted);
  return n * kLn2High + (2 * s + (2 * s * tail + n * kLn2Low));
}

/// Makes this thread round to nearest and keep denormals, whatever a library loaded before us has set.
void set_floating_point_environment();

}  // namespace lockstep::portable
