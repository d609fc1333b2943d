#include "kernels/devices/device.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <set>

#include "kernels/devices/limits.h"
#include "kernels/support/error.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

std::string_view without_host(std::string_view name) { return name.substr(name.rfind('/') + 1); }

std::string core_list(const std::vector<int>& cores) {
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < cores.size(); first = ++last) {
    while (last + 1 < cores.size() && cores[last + 1] == cores[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(cores[first]) : fmt::format("{}-{}", cores[first], cores[last]));
  }
  return join(runs, ",");
}

/// The host and the runs of cores in hardware such as "node7/cores:0,4-7". No runs for anything else.
std::pair<std::string, std::vector<StepRange>> cores_in(const std::string& hardware) {
  constexpr std::string_view kMark = "/cores:";
  const size_t mark = hardware.rfind(kMark);
  std::vector<StepRange> runs;
  if (mark == std::string::npos) return {};
  for (size_t start = mark + kMark.size(), end = 0; start < hardware.size(); start = end + 1) {
    end = std::min(hardware.find(',', start), hardware.size());
    std::string run = hardware.substr(start, end - start);
    std::ranges::replace(run, '-', ':');
    if (const auto range = parse_step_range(run)) runs.push_back(*range);
  }
  return {hardware.substr(0, mark), runs};
}

/// How many ranks may run on each core of each host.
class CoreUse {
 public:
  explicit CoreUse(const std::vector<Placement>& placements) {
    for (const Placement& placement : placements) {
      for (const int core : placement.cores) ++users_[placement.host][core];
    }
  }

  int most_on_a_core_of(const Placement& placement) const {
    int most = 1;
    for (const int core : placement.cores) most = std::max(most, users_.at(placement.host).at(core));
    return most;
  }

 private:
  std::map<std::string, std::map<int, int>> users_;
};

}  // namespace

std::string host_of(const Device& device) {
  const std::string& name = device.name.empty() ? device.hardware : device.name;
  return name.substr(0, name.find('/'));
}

bool same_device(const Device& a, const Device& b) {
  return a.hardware.empty() || b.hardware.empty() ? a.name == b.name : a.hardware == b.hardware;
}

bool shares_hardware(const Device& a, const Device& b) {
  const auto [a_host, a_runs] = cores_in(a.hardware);
  const auto [b_host, b_runs] = cores_in(b.hardware);
  for (const StepRange& x : a_runs) {
    for (const StepRange& y : b_runs) {
      if (a_host == b_host && x.first <= y.last && y.first <= x.last) return true;
    }
  }
  return same_device(a, b);
}

bool names_device(std::string_view word, const Device& device) {
  return word == device.name || word == without_host(device.name) || (!word.empty() && word == device.hardware);
}

std::string describe(const Device& device) {
  if (device.hardware.empty()) return device.name;
  return fmt::format("{} ({}{})", device.name, device.hardware,
                     device.pci_address.empty() ? "" : ", " + device.pci_address);
}

bool is_device_word(std::string_view word) {
  const std::string_view local = without_host(word);
  if (local.starts_with("cores:") || local.starts_with("GPU-")) return true;
  return (local.starts_with("cpu") || local.starts_with("gpu")) && local.size() > 3 &&
         local.find_first_not_of("0123456789", 3) == std::string_view::npos;
}

Placement own_placement() {
  std::array<char, 256> host{};
  if (gethostname(host.data(), host.size() - 1) != 0) fail(Exit::failed, "cannot read this machine's host name");
  Placement placement{host.data(), {}, static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN))};
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) {
    for (int core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &mask)) placement.cores.push_back(core);
    }
  }
  if (sched_getaffinity(getppid(), sizeof mask, &mask) == 0) placement.cores_offered = CPU_COUNT(&mask);
  placement.quota = core_quota();
  std::ifstream("/proc/sys/kernel/random/boot_id") >> placement.boot;
  return placement;
}

std::vector<Seat> cpu_seats(const std::vector<Placement>& placements) {
  const CoreUse use(placements);
  std::map<std::string, int> local_ranks;
  std::vector<Seat> seats;
  for (const Placement& placement : placements) {
    Device device{fmt::format("{}/cpu{}", placement.host, local_ranks[placement.host]++)};
    const bool bound = !placement.cores.empty() && std::ssize(placement.cores) < placement.cores_online;
    if (bound && use.most_on_a_core_of(placement) == 1) {
      device.hardware = fmt::format("{}/cores:{}", placement.host, core_list(placement.cores));
    }
    seats.push_back({static_cast<int>(seats.size()), device});
  }
  return seats;
}

int fair_thread_count(const std::vector<Placement>& placements, int rank) {
  const Placement& own = placements.at(rank);
  const int by_cores = static_cast<int>(own.cores.size()) / CoreUse(placements).most_on_a_core_of(own);
  const auto neighbours = static_cast<int>(std::ranges::count(placements, own.host, &Placement::host));
  return std::max(1, own.quota ? std::min(by_cores, *own.quota / neighbours) : by_cores);
}

int idle_core_count(const std::vector<Placement>& placements, int rank) {
  const Placement& own = placements.at(rank);
  std::set<int> used;
  for (const Placement& placement : placements) {
    if (placement.host == own.host) used.insert(placement.cores.begin(), placement.cores.end());
  }
  return std::max(0,
                  std::min(own.cores_offered, own.quota.value_or(own.cores_offered)) - static_cast<int>(used.size()));
}

}  // namespace lockstep
