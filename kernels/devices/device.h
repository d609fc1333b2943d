// A device is what gets blamed. A rank is only its seat in one launch.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace lockstep {

struct Device {
  /// HOST/cpuN or HOST/gpuN, where N is the local rank.
  std::string name;
  /// What identifies the hardware whatever its seat: a GPU's UUID, or such as "node7/cores:4-7". Empty if nothing does.
  std::string hardware{};
  std::string pci_address{};

  static Device gpu(const std::string& host, int64_t number, std::string uuid, std::string pci_address);
  /// What a user's word stands for. One that names no host is on `host`.
  static Device named_by(const std::string& word, const std::string& host);
  Device on_cores(const std::vector<int>& some) const;

  /// Empty for a GPU of which only the UUID is known.
  std::string host() const;
  std::vector<int> cores() const;
  bool has_uuid() const { return hardware.starts_with("GPU-"); }
  bool operator==(const Device&) const = default;
  auto fields() { return std::tie(name, hardware, pci_address); }
};

/// Whether two devices, perhaps of different launches, must be taken for the same hardware.
bool same_device(const Device& a, const Device& b);
/// The same, or two sets of cores that have one in common.
bool shares_hardware(const Device& a, const Device& b);
/// Whether a user's word means `device`: its name, its name without the host, or its hardware.
bool names_device(std::string_view word, const Device& device);
/// Whether `word` has the form of one that `names_device` could accept.
bool is_device_word(std::string_view word);

/// A member of a group. `rank` is its rank in the launch, which no split or exclusion changes.
struct Seat {
  int rank = 0;
  Device device;
  auto fields() { return std::tie(rank, device); }
};

/// The name, with what identifies the hardware.
std::string describe(const Device& device);

/// Who uses this process's GPU. Every error of CUDA, cuBLASLt or NCCL names the seat.
struct GpuUser {
  Seat seat;
  /// Gets the evidence of an uncorrectable memory error, after which the GPU can do nothing more. It ends the process.
  std::function<void(const std::string&)> on_uncorrectable{};
};

/// One for the process, as CUDA's own current device is.
inline GpuUser& gpu_user() {
  static GpuUser user;
  return user;
}

/// Where one process runs.
struct Placement {
  std::string host;
  /// The cores that it may use, ascending.
  std::vector<int> cores;
  int cores_online = 0;
  /// How many its launcher may use, and how many cores' time its control group gets.
  int cores_offered = 0;
  std::optional<int> quota{};
  /// Names the running kernel.
  std::string boot{};
  auto fields() { return std::tie(host, cores, cores_online, cores_offered, quota, boot); }
};

std::string host_name();
Placement own_placement();
/// The CPU device of each rank of a launch. Cores identify it only if it is bound to some and shares none of them.
std::vector<Seat> cpu_seats(const std::vector<Placement>& placements);
/// Among the ranks of its host.
int local_rank(const std::vector<Placement>& placements, int rank);
/// The threads that `rank` can run without crowding the ranks that share its cores.
int fair_thread_count(const std::vector<Placement>& placements, int rank);
/// How many of the cores that the launcher was offered on `rank`'s host no rank may use.
int idle_core_count(const std::vector<Placement>& placements, int rank);

}  // namespace lockstep
