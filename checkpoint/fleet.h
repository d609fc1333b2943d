// The history of devices, and with it the quarantine list: a file of JSON lines that jobs share and only append to.
#pragma once

#include <optional>
#include <vector>

#include "kernels/device.h"
#include "kernels/support/file.h"
#include "kernels/support/value.h"

namespace lockstep {

struct DeviceEvent {
  enum class Kind : uint8_t { fault, quarantine, lift };

  Kind kind = Kind::fault;
  Device device;
  std::string reason{};
  std::string run{};
  std::optional<int64_t> step{};
  /// It comes from injected faults.
  bool drill = false;
  int64_t unix_time = 0;
};

/// What stands against one device. A lift clears all of it.
struct Standing {
  Device device;
  int64_t faults = 0;
  bool quarantined = false;
  /// Of its quarantine, or else of its latest fault.
  std::string reason{};
  int64_t unix_time = 0;
  /// Nothing but drills speak against it.
  bool drill = true;
};

template <class Archive>
void fields(Archive& archive, Standing& s) {
  archive(s.device, s.faults, s.quarantined, s.reason, s.unix_time, s.drill);
}

Value to_value(const Standing& standing);
/// All that stands against hardware which `device` uses.
Standing standing_of(const Device& device, const std::vector<Standing>& standings);

class Fleet {
 public:
  explicit Fleet(Path folder) : folder_(std::move(folder)) {}
  /// The folder that LOCKSTEP_FLEET names, if it is set.
  static std::optional<Path> shared_folder();

  Path file() const { return folder_ / "devices.jsonl"; }
  /// Empty if there is no file yet. A torn last line is passed over, and any other bad line is refused.
  std::vector<Standing> standings() const;
  /// Makes the file, to learn at launch and not at the first fault that it cannot be written.
  void prepare() const;
  /// Stamps the event with the time, and returns once it is on disk.
  void append(DeviceEvent event) const;

 private:
  Path folder_;
};

}  // namespace lockstep
