#include "trainer/judge/verdict.h"

#include <algorithm>
#include <array>

namespace lockstep {

std::string_view name_of(Verdict verdict) {
  static constexpr std::array kNames = {"clean",        "hardware", "reproducible", "inconclusive",
                                        "incomparable", "damaged",  "suspect",      "unrepeatable"};
  return kNames.at(static_cast<size_t>(verdict));
}

Exit exit_for(Verdict verdict) {
  static constexpr std::array kExits = {Exit::done,         Exit::hardware, Exit::reproducible, Exit::inconclusive,
                                        Exit::inconclusive, Exit::damaged,  Exit::inconclusive, Exit::reproducible};
  return kExits.at(static_cast<size_t>(verdict));
}

Verdict verdict_of(const std::vector<Finding>& faults, bool is_open, bool overflows) {
  if (!faults.empty() && std::ranges::all_of(faults, &Finding::is_suspect)) return Verdict::suspect;
  return !faults.empty() ? Verdict::hardware
         : is_open       ? Verdict::inconclusive
         : overflows     ? Verdict::reproducible
                         : Verdict::clean;
}

}  // namespace lockstep
