#include "kernels/devices/cores.h"

#include <hwloc.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <regex>

#include "kernels/support/error.h"

namespace lockstep {
namespace {

/// Cores only. Looking for caches and adapters would slow every start.
hwloc_topology_t topology() {
  static hwloc_topology_t loaded = [] {
    hwloc_topology_t made = nullptr;
    if (hwloc_topology_init(&made) != 0 ||
        hwloc_topology_set_all_types_filter(made, HWLOC_TYPE_FILTER_KEEP_NONE) != 0 ||
        hwloc_topology_set_flags(
            made, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) != 0 ||
        hwloc_topology_load(made) != 0)
      fail(Exit::failed, "hwloc cannot list this machine's cores");
    return made;
  }();
  return loaded;
}

std::shared_ptr<hwloc_bitmap_s> bitmap_of(const std::vector<int>& cores = {}) {
  std::shared_ptr<hwloc_bitmap_s> bitmap(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  for (const int core : cores) hwloc_bitmap_set(bitmap.get(), core);
  return bitmap;
}

std::vector<int> cores_of(hwloc_const_bitmap_t bitmap) {
  std::vector<int> cores(std::max(hwloc_bitmap_weight(bitmap), 0));
  for (int last = -1; int& core : cores) core = last = hwloc_bitmap_next(bitmap, last);
  return cores;
}

}  // namespace

std::vector<int> online_cores() { return cores_of(hwloc_topology_get_topology_cpuset(topology())); }

std::vector<int> bound_cores(int process) {
  const auto bitmap = bitmap_of();
  if (process != 0) hwloc_get_proc_cpubind(topology(), process, bitmap.get(), HWLOC_CPUBIND_THREAD);
  if (process == 0) hwloc_get_cpubind(topology(), bitmap.get(), HWLOC_CPUBIND_THREAD);
  return cores_of(bitmap.get());
}

bool bind_to(const std::vector<int>& cores) {
  return hwloc_set_cpubind(topology(), bitmap_of(cores).get(), HWLOC_CPUBIND_THREAD) == 0;
}

int64_t second_level_cache_bytes() {
  const int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return bytes > 0 ? bytes : 512 << 10;
}

std::string core_list(const std::vector<int>& cores) {
  std::string text(12 * cores.size() + 1, '\0');
  return text.substr(0, hwloc_bitmap_list_snprintf(text.data(), text.size(), bitmap_of(cores).get()));
}

std::vector<int> parse_core_list(const std::string& text) {
  // A huge number would make a bitmap of gigabytes.
  static const std::regex kList(R"(\d{1,5}([,-]\d{1,5})*)");
  const bool is_plain = text.size() < 1 << 12 && std::regex_match(text, kList);
  const auto bitmap = bitmap_of();
  if (is_plain) hwloc_bitmap_list_sscanf(bitmap.get(), text.c_str());
  return cores_of(bitmap.get());
}

}  // namespace lockstep
