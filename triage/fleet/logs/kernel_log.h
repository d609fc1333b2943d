// The lines of a kernel log that speak of hardware or of a program's crash: from dmesg, syslog or journalctl.
#pragma once

#include <map>
#include <optional>

#include "trainer/workload/finding.h"

namespace lockstep::fleet {

struct LogEvent {
  enum class Kind : uint8_t {
    /// A program failed, for reasons that are usually its own.
    crash,
    /// The hardware reports trouble that it got over, or that may be the driver's.
    warning,
    /// The hardware reports that it has failed.
    failure,
  };
  Kind kind = Kind::crash;
  std::string host;
  /// One of these, or neither if the line does not say.
  std::optional<int> core{};
  std::string pci_address{};
  std::string program{};
  Site site = Site::compute;
  /// Such as "Xid 79, off the bus".
  std::string what{};
  /// What a crash has in common with related ones under other names, since the kernel logs a thread's: its process and
  /// second, and its place in a library.
  std::vector<std::string> ties{};
  /// Otherwise the line did not say.
  bool names_host = false;
};

class LogReader {
 public:
  /// `host` is for a line that names none.
  void read_line(std::string_view line, const std::string& host);

  std::vector<LogEvent> events;
  /// By host and PCI address.
  std::map<std::pair<std::string, std::string>, std::string> uuids;
  /// The kernel's lines, and those that quote a fault and are of no known form.
  int64_t lines = 0;
  int64_t strange_lines = 0;

 private:
  void read_message(std::string_view message, const std::string& host, bool names_host, std::string_view stamp);
};

}  // namespace lockstep::fleet
