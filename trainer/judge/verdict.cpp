#include "trainer/judge/verdict.h"

#include <array>

namespace lockstep {

std::string_view name_of(Verdict verdict) {
  static constexpr std::array kNames = {"clean", "hardware", "reproducible", "inconclusive", "incomparable", "damaged"};
  return kNames.at(static_cast<size_t>(verdict));
}

Exit exit_for(Verdict verdict) {
  static constexpr std::array kExits = {Exit::done,         Exit::hardware,     Exit::reproducible,
                                        Exit::inconclusive, Exit::inconclusive, Exit::damaged};
  return kExits.at(static_cast<size_t>(verdict));
}

Verdict verdict_of(const std::vector<Finding>& faults, bool is_open, bool overflows) {
  return !faults.empty() ? Verdict::hardware
         : is_open       ? Verdict::inconclusive
         : overflows     ? Verdict::reproducible
                         : Verdict::clean;
}

}  // namespace lockstep
