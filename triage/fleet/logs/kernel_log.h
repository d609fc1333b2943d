// Reads a kernel log to its end, and lays each event to the device that was in its place at that time.
#pragma once

#include <unordered_map>

#include "kernels/support/unicode.h"
#include "triage/fleet/logs/framing.h"
#include "triage/fleet/logs/messages.h"

namespace lockstep::fleet {

struct PlacedEvent : LogEvent {
  /// HOST/cores:N, HOST/ADDRESS with a GPU's UUID if the log gave it, HOST/memory, or the host.
  Device device;
  bool is_host_guessed = false;
  std::optional<int64_t> unix_time{};
  /// What a crash has in common with related ones under other names, since the kernel logs a thread's: its process and
  /// second, and its place in a library.
  std::string process{}, place{};
};

/// A GPU that the driver named in its slot.
struct Sighting {
  Device device;
  bool is_host_guessed = false;
  std::optional<int64_t> unix_time{};
};

/// For one log. Its memory grows only with the number of hosts.
class LogReader {
 public:
  LogReader(LogHost host, std::function<void(const PlacedEvent&)> take, std::function<void(const Sighting&)> see);

  /// Takes the log's next bytes, which may end anywhere.
  void read(Text bytes);
  /// As LogFraming's.
  std::vector<std::string> finish();
  int64_t kernel_lines() const { return framing_.kernel_lines(); }

 private:
  /// What has been learnt since a host last started.
  struct Boot {
    std::map<std::string, Sighting> slots;
    double uptime_seconds = 0;
    /// The driver says that a GPU is lost two lines after it names it.
    std::string named_gpu;
    /// A port names the sender of an error one line before it says how grave that is.
    std::string contained;
    /// The processor's maker comes two lines after a raw machine check.
    bool may_be_deferred = false;
    std::optional<PlacedEvent> firmware_report;
  };

  void read_text(Text text);
  void take(const KernelMessage& message);
  void follow_firmware(Boot& boot, const KernelMessage& message);
  void place(const Boot& boot, PlacedEvent event) const;
  void end(Boot& boot) const;

  std::function<void(const PlacedEvent&)> take_;
  std::function<void(const Sighting&)> see_;
  TextDecoder decoder_;
  LogFraming framing_;
  std::string line_;
  bool is_first_ = true, follows_cr_ = false, has_long_line_ = false, has_too_many_hosts_ = false;
  std::unordered_map<std::string, Boot> boots_;
};

}  // namespace lockstep::fleet
