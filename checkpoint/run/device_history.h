// The history of devices, and with it the quarantine list: a file of JSON lines that jobs share and only append to.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "checkpoint/run/node_names.h"
#include "kernels/support/value.h"

namespace lockstep {

constexpr int64_t kFaultsToQuarantine = 2;

struct DeviceEvent {
  /// `scan` is one that was passed. A suspicion replaces the last from its source, and one with no reason withdraws it.
  /// `seen` says that a GPU is in its slot, or how many GPUs a host has.
  enum class Kind : uint8_t { fault, quarantine, lift, scan, suspicion, seen };

  Kind kind = Kind::fault;
  Device device;
  std::string reason{};
  std::string run{};
  std::optional<int64_t> step{};
  /// It comes from injected faults.
  bool drill = false;
  int64_t unix_time = 0;
  /// Such as links or sentinel. `warnings` is for what should be seen and keeps no job away.
  std::string source{};
  int64_t gpus = 0;
  /// The name that Slurm gave the device's host.
  std::string node{};
  /// For what a log said, which may be long ago: the log's own time, in a zone that is not known, or 0 if it had none.
  std::optional<int64_t> logged_at{};
};

/// What stands against one device. A lift clears all but its last scan.
struct Standing {
  Device device;
  int64_t faults = 0;
  bool quarantined = false;
  /// Of its quarantine, or else of its latest fault.
  std::string reason{};
  int64_t unix_time = 0;
  /// Nothing but drills speak against it.
  bool drill = true;
  /// By source. They rest on statistics or on telemetry, and so never idle a device.
  std::map<std::string, std::string> suspicions{};
  int64_t scanned_at = 0;
  /// Its last scan before anything stood against it. A fault that comes and goes may pass a later one.
  int64_t trusted_at = 0;
  /// Another GPU has been seen in its slot since.
  bool is_removed = false;
  /// Of a host.
  int64_t gpus = 0;

  bool is_suspected() const { return suspicions.size() > suspicions.count("warnings"); }
  bool is_accused() const { return quarantined || faults > 0 || is_suspected(); }
  auto fields() {
    return std::tie(device, faults, quarantined, reason, unix_time, drill, suspicions, scanned_at, trusted_at,
                    is_removed, gpus);
  }
};

Value to_value(const Standing& standing);
/// All that stands against hardware which `device` uses.
Standing standing_of(const Device& device, const std::vector<Standing>& standings);

/// What a history comes to.
struct FleetState {
  std::vector<Standing> standings;
  NodeNames names;
  /// All events but passed scans and sightings, with their devices under the hosts' own names.
  std::vector<DeviceEvent> events;
};

class Fleet {
 public:
  explicit Fleet(Path folder) : folder_(std::move(folder)) {}
  /// The folder that LOCKSTEP_FLEET names, if it is set.
  static std::optional<Path> shared_folder();

  Path file() const { return folder_ / "devices.jsonl"; }
  const Path& folder() const { return folder_; }
  /// Empty if there is no file yet. A torn last line is passed over, and any other bad line is refused.
  FleetState read() const;
  std::vector<Standing> history() const { return read().standings; }
  /// Those of them with a fault or a quarantine.
  std::vector<Standing> standings() const;
  /// Makes the file, to learn at launch and not at the first fault that it cannot be written.
  void prepare() const;
  /// Stamps the events with the time, and returns once they are on disk.
  void append(const std::vector<DeviceEvent>& events) const;
  void append(const DeviceEvent& event) const { append(std::vector{event}); }
  /// Appends a fault unless the device has one at that step of that run. A further one quarantines it, if that is
  /// allowed.
  void append_once(const DeviceEvent& fault, bool may_quarantine) const;

  /// Remembers that `run` has been launched on these seats' hosts, or warns that it cannot.
  void note_launch(const Path& run, const std::vector<Seat>& seats) const;
  /// The runs that have been launched on `host`, or on any if that is empty.
  std::set<Path> runs_on(const std::string& host) const;

 private:
  Path folder_;
};

}  // namespace lockstep
