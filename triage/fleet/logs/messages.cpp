#include "triage/fleet/logs/messages.h"

#include <array>

#include "kernels/support/text.h"

namespace lockstep::fleet {
namespace {

using enum LogEvent::Kind;
constexpr int64_t kMostCores = 1 << 16;
constexpr size_t kLongestQuote = 160;

std::optional<int> core_after(Text text, Text mark) {
  const std::optional<int64_t> number = leading_number(after(text, mark));
  return number && *number < kMostCores ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

LogEvent quoting(LogEvent::Kind kind, Text message) {
  return {.kind = kind, .what = std::string(message.substr(0, kLongestQuote)), .pci_address = pci_address_in(message)};
}

LogEvent of_memory(bool is_corrected, std::string what, int64_t count = 1) {
  return {.kind = is_corrected ? warning : failure,
          .site = Site::memory,
          .what = std::move(what),
          .is_host_memory = true,
          .count = count,
          .is_corrected = is_corrected};
}

struct XidClass {
  std::vector<int> numbers;
  LogEvent::Kind kind;
  Site site;
  const char* what;
};
/// From NVIDIA's catalogue of Xids, and nverror.h of its driver.
const std::vector<XidClass> kXids = {
    {{48, 94, 95, 140, 171, 172}, failure, Site::memory, "an uncorrectable memory error"},
    {{64}, failure, Site::memory, "a failed remapping"},
    {{74, 144, 145, 146, 147, 148, 149, 150}, failure, Site::transport, "an NVLink error"},
    {{79}, failure, Site::transport, "off the bus"},
    {{63, 92}, warning, Site::memory, "corrected memory errors"},
    {{156, 160}, warning, Site::memory, "a part was retired"},
    {{157, 161}, warning, Site::memory, "a part could not be retired"},
    {{46, 62, 109, 110, 119, 120, 143, 158}, warning, Site::compute, "needs a reset"},
    {{121, 136, 155, 159}, warning, Site::transport, "an error on a link"},
    {{80}, warning, Site::transport, "a command arrived corrupted"},
    {{54}, warning, Site::compute, "its power is not connected"},
    {{38, 44, 59, 61, 93, 122, 123, 124, 125}, warning, Site::compute, "an error of its firmware"},
    {{154}, warning, Site::compute, "the driver asks for a recovery"},
    {{8, 11, 12, 13, 25, 31, 32, 43, 68, 69, 137}, crash, Site::compute, "usually the program's"}};

std::optional<LogEvent> read_xid(Text message) {
  constexpr int kCleanUp = 45, kRecovery = 154;
  const Text rest = after(message, "): ");
  const std::optional<int64_t> number = leading_number(rest);
  LogEvent event = quoting(unknown, message);
  if (!number || event.pci_address.empty() || !has(rest, ",")) return event;
  if (number == kCleanUp || (number == kRecovery && has(rest, "to 0x0 "))) return quoting(unlisted, message);
  const auto known =
      std::ranges::find_if(kXids, [&](const XidClass& c) { return std::ranges::count(c.numbers, *number) > 0; });
  if (known == kXids.end()) {
    event.what = fmt::format("Xid {}", rest.substr(0, kLongestQuote));
    return event;
  }
  const Text name = until(after(rest, "name="), ",").substr(0, 16);
  const bool is_survived = known->site == Site::transport && has(rest, " Nonfatal ");
  event.kind = is_survived ? warning : known->kind;
  event.site = known->site;
  event.program = name.starts_with('<') ? "" : name;
  event.is_corrected = *number == 63 || *number == 92;
  event.what = fmt::format("Xid {}, {}{}", *number, known->what, is_survived ? " that is not fatal" : "");
  if (number == kRecovery) event.what += fmt::format(": {}", until(after(after(rest, " to "), "("), ")").substr(0, 40));
  return event;
}

std::optional<LogEvent> read_switch_error(Text message) {
  const Text rest = after(message, "): "), words = after(rest, ", ");
  if (words.starts_with("Severity ") || words.starts_with("Data {")) return std::nullopt;
  const bool is_fatal = words.starts_with("Fatal");
  LogEvent event = quoting(is_fatal ? failure : warning, message);
  event.site = Site::transport;
  event.what = fmt::format("SXid {} of an NVSwitch{}", leading_number(rest).value_or(0), is_fatal ? ", fatal" : "");
  return event;
}

uint64_t hex_number(Text text) {
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, 16);
  return number;
}

/// Any core may report an error of the memory, so only one of a core's own banks is laid to it.
std::optional<LogEvent> read_machine_check(Text message) {
  constexpr int kLastCoreBankOfAmd = 6, kLastCoreBankOfAll = 3, kPoisonBit = 43;
  const std::optional<int> core = core_after(message, has(message, "CPU:") ? "CPU:" : "CPU ");
  const Text status = after(after(message, " Bank "), ": "), flags = until(after(message, "_STATUS["), "]");
  if (!core || (status.empty() && flags.empty())) return std::nullopt;
  if (flags.empty() && !begins_like(status, "xxxxxxxxxxxxxxxx")) return quoting(unknown, message);
  const uint64_t bits = hex_number(status);
  const bool is_shared =
      core_after(message, " MC") > kLastCoreBankOfAmd || core_after(message, " Bank ") > kLastCoreBankOfAll;
  const bool is_corrected = (bits >> 61 & 1) == 0 && !has_any(flags, {"|UE|", "UECC", "Deferred", "Poison"});
  const uint64_t code = bits & 0xefff;
  // A memory controller's code, or poisoned data that a core only consumed.
  const bool is_memorys =
      (code & 0xff80) == 0x80 || (!is_corrected && (code == 0x134 || code == 0x150 || (bits >> kPoisonBit & 1) != 0)) ||
      has(flags, "Poison") || (has(flags, "ECC") && core_after(message, " MC") > kLastCoreBankOfAmd);
  if (is_memorys)
    return of_memory(is_corrected, is_corrected ? "a corrected memory error" : "an uncorrected memory error");
  return LogEvent{.kind = is_corrected ? warning : failure,
                  .what = is_corrected ? "a corrected machine check" : "an uncorrected machine check",
                  .core = is_shared ? std::nullopt : core,
                  .is_corrected = is_corrected};
}

/// Such as "EDAC MC2: 1 UE memory read error on LABEL (", and without the count before Linux 3.6.
std::optional<LogEvent> read_edac(Text message) {
  Text rest = after(message, ": ");
  const std::optional<int64_t> count = leading_number(rest);
  if (count) take_word(rest);
  const Text kind = until(take_word(rest), ":"), label = until(after(rest, " on "), "(").substr(0, 60);
  if (kind != "CE" && kind != "UE") return std::nullopt;
  return of_memory(kind == "CE",
                   fmt::format("{} memory error{}{}", kind == "CE" ? "a corrected" : "an uncorrected",
                               label.empty() ? "" : " on ", trimmed(label)),
                   std::min<int64_t>(count.value_or(1), INT32_MAX));
}

/// The port that got an error names the device which sent it, and that device's own line follows.
std::optional<LogEvent> read_pcie_error(Text message) {
  const bool is_announced = has(message, "AER: ") && has(message, " received");
  if (!is_announced && !has(message, "PCIe Bus Error: severity=")) return std::nullopt;
  const bool is_fatal = has(message, "(Fatal)"), is_corrected = !has(message, "Uncorrect");
  const std::string sender = is_announced ? pci_sender_in(message) : "";
  return LogEvent{.kind = is_fatal ? failure : warning,
                  .site = Site::transport,
                  .what = is_fatal       ? "a fatal PCIe error"
                          : is_corrected ? "a corrected PCIe error"
                                         : "an uncorrected PCIe error that is not fatal",
                  .pci_address = sender.empty() ? pci_address_in(message) : sender,
                  .count = is_announced ? 0 : 1};
}

struct Phrase {
  /// The message begins with the first, and has the second.
  Text beginning, words;
  LogEvent::Kind kind;
  Site site;
  const char* what;
};
/// The first that fits counts. Those of the memory are of the host's unless they name a PCI device.
constexpr std::array kPhrases = {
    Phrase{"NVRM", "fallen off the bus", failure, Site::transport, "off the bus"},
    Phrase{"NVRM", "RmInitAdapter failed", warning, Site::compute, "the driver could not start it"},
    Phrase{"NVRM", "power cables connected", warning, Site::compute, "its power is not connected"},
    Phrase{"mce:", "Uncorrected hardware memory error", failure, Site::memory, "an uncorrected memory error"},
    Phrase{"Memory failure: 0x", "", failure, Site::memory, "a page was lost to a memory error"},
    Phrase{"MCE", "hardware memory corruption", failure, Site::memory, "a page was lost to a memory error"},
    Phrase{"RAS: Soft-offlining", "", warning, Site::memory, "a page was retired for corrected errors"},
    Phrase{"", "Machine check events logged", warning, Site::compute, "machine checks were logged"},
    Phrase{"", "CMCI storm detected", warning, Site::compute, "a storm of corrected machine checks"},
    Phrase{"", "emperature above threshold", warning, Site::compute, "a processor was too hot"},
    Phrase{"", "emperature is above threshold", warning, Site::compute, "a processor was too hot"},
    Phrase{"Kernel panic", "achine check", failure, Site::compute, "a fatal machine check"},
    Phrase{"Kernel panic", "Fatal hardware error", failure, Site::compute, "a fatal hardware error"},
    Phrase{"Kernel panic", "Asynchronous SError", failure, Site::compute, "a fatal hardware error"},
    Phrase{"Kernel panic", "broadcast exception handler", failure, Site::compute, "a fatal machine check"},
    Phrase{"mce:", "not responding to MCE broadcast", failure, Site::compute, "a fatal machine check"},
    Phrase{"SError Interrupt", "", failure, Site::compute, "a fatal hardware error"},
    Phrase{"Internal error: ", "external abort", failure, Site::compute, "an access was aborted by the hardware"},
    Phrase{"NMI: ", "error", warning, Site::transport, "a system error on a bus"},
    Phrase{"Uhhuh. NMI received", "", warning, Site::compute, "an interrupt of unknown cause"},
    Phrase{"pcie", "unmasked uncorrectable error", warning, Site::transport, "a PCIe error was contained"},
    Phrase{"pcie", "ERR_FATAL", failure, Site::transport, "a fatal PCIe error"},
    Phrase{"pcie", "recovery failed", warning, Site::transport, "no recovery from a PCIe error"},
    Phrase{"pcie", "Card not present", warning, Site::transport, "a card left its slot"},
    Phrase{"pcie", "Link Down", warning, Site::transport, "a PCIe link went down"},
    Phrase{"mlx", "Fatal error", failure, Site::transport, "a fatal error of the adapter"},
    Phrase{"mlx", "health compromised", failure, Site::transport, "the adapter stopped answering"},
    Phrase{"mlx", "PCI slot is unavailable", failure, Site::transport, "the adapter is off the bus"},
    Phrase{"mlx", "Internal error detected", failure, Site::transport, "a fatal error of the adapter"},
    Phrase{"mlx", "unrecoverable hardware error", failure, Site::transport, "a fatal error of the adapter"},
    Phrase{"mlx", "severity(0)", failure, Site::transport, "a fatal error of the adapter"},
    Phrase{"mlx", "severity(1)", failure, Site::transport, "a fatal error of the adapter"},
    Phrase{"mlx", "severity(2)", failure, Site::transport, "a fatal error of the adapter"},
    Phrase{"mlx", "Health issue observed", warning, Site::transport, "an error of the adapter's firmware"},
    Phrase{"mlx", "High Temperature", warning, Site::transport, "the adapter or its module is too hot"},
    Phrase{"mlx", "High temperature", warning, Site::transport, "the adapter or its module is too hot"},
    Phrase{"mlx", "Port module event[error]", warning, Site::transport, "an error of a cable or module"},
    Phrase{"mlx", "insufficient power", warning, Site::transport, "the adapter's slot gives too little power"},
    Phrase{"mlx", "Link DOWN", warning, Site::transport, "a port went down"},
    Phrase{"mlx", "Link down", warning, Site::transport, "a port went down"},
    Phrase{"", "NIC Link is Down", warning, Site::transport, "a port went down"},
    Phrase{"amdgpu", "device lost from bus", failure, Site::transport, "off the bus"},
    Phrase{"amdgpu", "uncorrectable hardware error", failure, Site::memory, "an uncorrectable error"},
    Phrase{"amdgpu", " correctable hardware error", warning, Site::memory, "corrected errors"},
    Phrase{"amdgpu", "GPU reset begin", warning, Site::compute, "it was reset"}};

std::optional<LogEvent> read_phrase(Text message) {
  const auto* phrase = std::ranges::find_if(
      kPhrases, [&](const Phrase& p) { return message.starts_with(p.beginning) && has(message, p.words); });
  if (phrase == kPhrases.end() || has(message, ": 0 uncorrectable") || has(message, ": 0 correctable"))
    return std::nullopt;
  LogEvent event{
      .kind = phrase->kind, .site = phrase->site, .what = phrase->what, .pci_address = pci_address_in(message)};
  if (has(message, " received from ")) event.pci_address = pci_sender_in(message);
  event.is_host_memory = phrase->site == Site::memory && event.pci_address.empty();
  return event;
}

std::optional<LogEvent> read_crash(Text message) {
  constexpr size_t kLongestName = 15;
  const bool is_trap = message.starts_with("traps: ");
  const Text name = until(message.substr(is_trap ? 7 : 0, kLongestName + 1), "[");
  if (name.size() > kLongestName || (!is_trap && !has(message.substr(0, 48), "]: segfault at "))) return std::nullopt;
  return LogEvent{.what = is_trap ? "a trap" : "a segfault",
                  .core = core_after(message, "likely on CPU "),
                  .program = std::string(name)};
}

/// A driver's line begins with its name and the device's address.
bool speaks_of_trouble(Text message) {
  Text rest = message;
  const Text driver = until(take_word(rest), ":");
  if (message.starts_with("Kernel panic")) return true;
  const bool is_of_hardware = is_kernel_word(driver) || begins_like(trimmed(rest), "xxxx:xx:xx.9") ||
                              driver.starts_with("nvidia") || driver.starts_with("nvme") || driver == "infiniband" ||
                              has_any(message, {"I/O error", "LOCKUP", "NETDEV WATCHDOG", "transmit timeout"});
  if (!is_of_hardware) return false;
  const std::string words = lower_case(message);
  return has_any(words, {"error", "fail", "fatal", "timeout", "timed out", " fault", "uncorrect", " lost", "corrupt",
                         "lockup", "limited by", "unplugged", "not respond", "inaccessible", " is down"});
}

}  // namespace

std::string pci_address_in(Text text) {
  for (size_t colon = text.find(':', 4); colon != kNowhere; colon = text.find(':', colon + 1)) {
    const Text address = text.substr(colon - 4);
    // NVIDIA's driver leaves out the function.
    if (begins_like(address, "xxxx:xx:xx"))
      return begins_like(address, "xxxx:xx:xx.9") ? lower_case(address.substr(0, 12))
                                                  : lower_case(address.substr(0, 10)) + ".0";
  }
  return "";
}

std::string pci_sender_in(Text message) {
  if (std::string named = pci_address_in(after(message, " received")); !named.empty()) return named;
  const std::string port = pci_address_in(message);
  const Text id = has(message, "source:0x") ? after(message, "source:0x") : after(message, " id=");
  if (port.empty() || !begins_like(id, "xxxx")) return "";
  const uint64_t number = hex_number(id.substr(0, 4));
  return fmt::format("{}:{:02x}:{:02x}.{}", port.substr(0, 4), number >> 8, number >> 3 & 31, number & 7);
}

bool may_be_deferred(Text message) {
  return has(message, "Machine Check") && (hex_number(after(after(message, " Bank "), ": ")) >> 44 & 1) != 0;
}

LogEvent deferred_error() { return of_memory(false, "an uncorrected memory error"); }

bool is_kernel_word(Text word) {
  constexpr std::array<Text, 15> kWords = {"NVRM", "mce",  "MCE",  "EDAC", "traps", "kernel", "kern", "NMI",
                                           "RAS",  "GHES", "BERT", "AER",  "DMAR",  "AMD-Vi", ""};
  return std::ranges::find(kWords, word) != kWords.end() || begins_like(word, "{9");
}

bool quotes_fault(Text line) {
  return has_any(line, {"Xid (", "]: segfault at ", "[Hardware Error]", "off the bus", "Memory failure: 0x",
                        "PCIe Bus Error", "hardware memory", " UE memory", "(Fatal) error"});
}

bool begins_firmware_report(Text message) {
  return has(message, "[Hardware Error]:") &&
         (has(message, "event severity: ") || (has(message, " Error ") && has(message, ", type: ")));
}

void read_firmware_line(Text message, LogEvent& event) {
  if (begins_firmware_report(message)) {
    const Text severity = until(after(message, has(message, ", type: ") ? ", type: " : "severity: "), " ");
    const bool is_grave = severity == "fatal" || severity == "recoverable";
    event = {.kind = is_grave                  ? failure
                     : severity == "corrected" ? warning
                     : severity == "info"      ? unlisted
                                               : unknown,
             .what = fmt::format("the firmware reports an error of severity '{}'", severity.substr(0, 20)),
             .is_corrected = severity == "corrected"};
  }
  const Text section = after(message, "section_type: ");
  if (section.starts_with("memory error") && event.kind >= warning)
    event =
        of_memory(event.is_corrected, event.is_corrected ? "a corrected memory error" : "an uncorrected memory error");
  if (section.starts_with("PCIe error")) {
    // For PCIe, recoverable is the firmware's word for not fatal.
    if (event.what.ends_with("'recoverable'")) event.kind = warning;
    event.site = Site::transport;
    event.is_corrected = false;
  }
  if (has(message, " device_id: ") && event.pci_address.empty()) event.pci_address = pci_address_in(message);
}

std::optional<LogEvent> read_message(Text message) {
  // A program chooses its own name, so nothing else in such a line counts.
  if (auto event = read_crash(message)) return event;
  if (message.starts_with("NVRM: Xid")) return read_xid(message);
  if (message.starts_with("nvidia-nvswitch") && has(message, ": SXid (")) return read_switch_error(message);
  if (auto event = message.starts_with("EDAC ") ? read_edac(message) : std::nullopt) return event;
  if (auto event = read_pcie_error(message)) return event;
  if (auto event = read_phrase(message)) return event;
  if (has(message.substr(0, 32), "[Hardware Error]")) {
    if (auto event = read_machine_check(message)) return event;
    // AMD's decoder says this first, and the bank that follows says where.
    if (has_any(message, {"]: Uncorrected, ", "]: System Fatal error", "]: Deferred error"}))
      return quoting(unknown, message);
  }
  return speaks_of_trouble(message) || has(message.substr(0, 32), "[Hardware Error]")
             ? std::optional(quoting(unlisted, message))
             : std::nullopt;
}

bool is_event(Text message) {
  const std::optional<LogEvent> event = read_message(message);
  return event && (event->kind != unlisted || has(message.substr(0, 32), "[Hardware Error]"));
}

}  // namespace lockstep::fleet
