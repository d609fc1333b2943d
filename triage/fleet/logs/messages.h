// What a message of the kernel's says of hardware, or of a program's crash.
#pragma once

#include "trainer/workload/finding.h"
#include "triage/fleet/logs/scanning.h"

namespace lockstep::fleet {

/// Stands for a restart that the journal marks, without saying of which host.
constexpr Text kBootMark = "-- Boot --";

struct LogEvent {
  enum class Kind : uint8_t {
    /// A program failed, for reasons that are usually its own.
    crash,
    /// A driver speaks of trouble in words that are in no table here.
    unlisted,
    /// A report of an error whose number or form is in no table here, so that nobody knows how grave it is.
    unknown,
    /// The hardware reports trouble that it got over, or that may be the driver's.
    warning,
    /// The hardware reports that it has failed.
    failure,
  };
  Kind kind = Kind::crash;
  Site site = Site::compute;
  /// Such as "Xid 79, off the bus".
  std::string what{};
  /// One of these, or none if it is only known to be the host's.
  std::optional<int> core{};
  std::string pci_address{};
  bool is_host_memory = false;
  std::string program{};
  /// 0 for a line that only announces another.
  int64_t count = 1;
  /// It counts errors that were corrected.
  bool is_corrected = false;
};

/// Nothing for a message that says nothing of either, or that only gives details of another.
std::optional<LogEvent> read_message(Text message);
/// Whether that gives more than an unlisted event, so that the words alone mark the message as the kernel's.
bool is_event(Text message);
/// Whether the words of a hardware fault are anywhere in `line`.
bool quotes_fault(Text line);
/// Whether the kernel begins messages about hardware with it.
bool is_kernel_word(Text word);
/// The first in `text`, in lower case and with its function. Empty if there is none.
std::string pci_address_in(Text text);
/// The device that a PCIe port says an error came from, by address or by id. Empty if it names none.
std::string pci_sender_in(Text message);
/// Whether a raw machine check has the bit that means a deferred error on AMD's processors. Intel's count with it.
bool may_be_deferred(Text message);
LogEvent deferred_error();

/// The firmware's report of an error takes several lines. This refines `event` by one, and says whether it began one.
bool begins_firmware_report(Text message);
void read_firmware_line(Text message, LogEvent& event);

}  // namespace lockstep::fleet
