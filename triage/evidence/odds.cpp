#include "triage/evidence/odds.h"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

namespace lockstep {

double z_above(double chance) { return quantile(complement(boost::math::normal(), chance)); }

double t_above(double chance, double degrees) { return quantile(complement(boost::math::students_t(degrees), chance)); }

double chance_of_count(double count, double mean) { return count <= 0 ? 1 : boost::math::gamma_p(count, mean); }

int64_t tries_needed(double rate, double confidence) {
  return rate >= 1 ? 1 : static_cast<int64_t>(std::min(1e18, std::ceil(std::log1p(-confidence) / std::log1p(-rate))));
}

double rate_ruled_out(int64_t tries, double confidence) {
  return tries == 0 ? 1 : -std::expm1(std::log1p(-confidence) / static_cast<double>(tries));
}

Rate rate_of(int64_t wrong, int64_t tried, double confidence) {
  using boost::math::binomial;
  const double tail = (1 - confidence) / 2;
  const auto n = static_cast<double>(tried), k = static_cast<double>(wrong);
  return {wrong, tried, wrong == 0 ? 0 : binomial::find_lower_bound_on_p(n, k, tail),
          wrong >= tried ? 1 : binomial::find_upper_bound_on_p(n, k, tail)};
}

}  // namespace lockstep
