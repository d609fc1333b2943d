// Elementary functions in FP64, from additions, multiplications and divisions alone. They stand in for libm, whose
// results differ between machines, wherever a host scalar reaches the state. docs/numerics.md has their errors.
#pragma once

#include <cstdint>

namespace lockstep::portable {

constexpr double kPi = 3.141592653589793;

/// 0 below -700 and infinity above 709.
double exp(double x);
double log(double x);
/// Accurate for angles up to 2^26.
double sin(double x);
double cos(double x);
/// By repeated squaring. `exponent` must not be negative.
double power(double base, int64_t exponent);

/// Makes this thread round to nearest and keep denormals, whatever a library loaded before us has set.
void set_floating_point_environment();

}  // namespace lockstep::portable
