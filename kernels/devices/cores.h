// Sets of cores, by the numbers that the operating system gives them, ascending.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lockstep {

std::vector<int> online_cores();
/// Those that a thread may use: the calling one, or else the first of `process`.
std::vector<int> bound_cores(int process = 0);
/// Moves the calling thread, and returns whether it could.
bool bind_to(const std::vector<int>& cores);

/// Of one core, or a small one's if the system does not say.
int64_t second_level_cache_bytes();

/// Such as 0,4-7. Any other text is no cores.
std::string core_list(const std::vector<int>& cores);
std::vector<int> parse_core_list(const std::string& text);

}  // namespace lockstep
