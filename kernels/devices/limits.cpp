#include "kernels/devices/limits.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "kernels/support/file.h"

namespace lockstep {
namespace {

/// The folders of this process's control group and of those above it, in version 2 and for a controller of version 1.
std::vector<Path> control_groups(const std::string& controller) {
  std::vector<Path> folders;
  std::ifstream list("/proc/self/cgroup");
  for (std::string line; std::getline(list, line);) {
    const size_t first = line.find(':') + 1;
    const size_t end = line.find(':', first);
    const std::string names = line.substr(first, end - first);
    if (!names.empty() && ("," + names + ",").find("," + controller + ",") == std::string::npos) continue;
    folders.push_back(Path("/sys/fs/cgroup") / (names.empty() ? "" : controller));
    for (const Path& name : Path(line.substr(end + 1)).relative_path()) folders.push_back(folders.back() / name);
  }
  return folders;
}

/// The positive numbers at the start of a file. Both versions spell "no limit" as something else.
std::vector<int64_t> numbers_in(const Path& path) {
  std::vector<int64_t> numbers;
  std::ifstream file(path);
  for (int64_t number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

}  // namespace

std::optional<int64_t> available_memory() {
  std::optional<int64_t> least;
  std::ifstream info("/proc/meminfo");
  for (std::string word; !least && info >> word;) {
    if (int64_t kib = 0; word == "MemAvailable:" && info >> kib) least = kib << 10;
  }
  for (const Path& folder : control_groups("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      for (const int64_t limit : numbers_in(folder / name)) least = std::min(limit, least.value_or(limit));
    }
  }
  return least;
}

std::optional<int> core_quota() {
  std::optional<int> least;
  for (const Path& folder : control_groups("cpu")) {
    std::vector<int64_t> share;
    for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      for (const int64_t number : numbers_in(folder / name)) share.push_back(number);
    }
    if (share.size() != 2) continue;
    const auto cores = static_cast<int>(std::clamp<int64_t>((share[0] + share[1] - 1) / share[1], 1, 1 << 20));
    least = std::min(cores, least.value_or(cores));
  }
  return least;
}

}  // namespace lockstep
