#include "kernels/devices/device.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <set>
#include <span>

#include "kernels/devices/cores.h"
#include "kernels/devices/hosts.h"
#include "kernels/devices/limits.h"
#include "kernels/support/error.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

std::string_view without_host(std::string_view name) { return name.substr(name.rfind('/') + 1); }

constexpr std::string_view kCores = "/cores:";

/// Of such as `node7/gpu3`, whose host may or may not have its domain.
bool same_name(std::string_view a, std::string_view b) {
  const size_t first = std::min(a.find('/'), a.size()), second = std::min(b.find('/'), b.size());
  return a.substr(first) == b.substr(second) && same_host(a.substr(0, first), b.substr(0, second));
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

Device Device::gpu(const std::string& host, int64_t number, std::string uuid, std::string pci_address) {
  return {fmt::format("{}/gpu{}", host, number), std::move(uuid), std::move(pci_address)};
}

Device Device::named_by(const std::string& word, const std::string& host) {
  if (Device gpu{"", word}; gpu.has_uuid()) return gpu;
  const std::string whole = word.find('/') == std::string::npos ? host + "/" + word : word;
  return whole.find(kCores) != std::string::npos ? Device{"", whole} : Device{whole};
}

Device Device::on_cores(const std::vector<int>& some) const {
  return {name, fmt::format("{}{}{}", host(), kCores, core_list(some)), pci_address};
}

std::string Device::host() const {
  const std::string& known = name.empty() && !has_uuid() ? hardware : name;
  return known.substr(0, known.find('/'));
}

std::vector<int> Device::cores() const {
  const size_t mark = hardware.rfind(kCores);
  return mark == std::string::npos ? std::vector<int>() : parse_core_list(hardware.substr(mark + kCores.size()));
}

bool same_device(const Device& a, const Device& b) {
  return a.hardware.empty() || b.hardware.empty() ? !a.name.empty() && same_name(a.name, b.name)
                                                  : same_name(a.hardware, b.hardware);
}

bool shares_hardware(const Device& a, const Device& b) {
  if (same_device(a, b)) return true;
  if (a.has_uuid() || !same_host(Device{"", a.hardware}.host(), Device{"", b.hardware}.host())) return false;
  const std::vector<int> theirs = b.cores();
  return std::ranges::any_of(a.cores(), [&](int core) { return std::ranges::binary_search(theirs, core); });
}

bool names_device(std::string_view word, const Device& device) {
  return same_name(word, device.name) || word == without_host(device.name) ||
         (!word.empty() && same_name(word, device.hardware));
}

std::string describe(const Device& device) {
  if (device.hardware.empty() || device.name.empty()) return device.name + device.hardware;
  return fmt::format("{} ({}{})", device.name, device.hardware,
                     device.pci_address.empty() ? "" : ", " + device.pci_address);
}

bool is_device_word(std::string_view word) {
  const std::string_view local = without_host(word);
  if (local.starts_with("cores:") || local.starts_with("GPU-")) return true;
  return (local.starts_with("cpu") || local.starts_with("gpu")) && local.size() > 3 &&
         local.find_first_not_of("0123456789", 3) == std::string_view::npos;
}

std::string host_name() {
  std::array<char, 256> host{};
  if (gethostname(host.data(), host.size() - 1) != 0) fail(Exit::failed, "cannot read this machine's host name");
  return host.data();
}

Placement own_placement() {
  Placement placement{host_name(), bound_cores(), static_cast<int>(online_cores().size()),
                      static_cast<int>(bound_cores(getppid()).size()), core_quota()};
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
    if (bound && use.most_on_a_core_of(placement) == 1) device = device.on_cores(placement.cores);
    seats.push_back({static_cast<int>(seats.size()), device});
  }
  return seats;
}

int local_rank(const std::vector<Placement>& placements, int rank) {
  return static_cast<int>(
      std::ranges::count(std::span(placements).first(rank), placements.at(rank).host, &Placement::host));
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
