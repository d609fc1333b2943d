#include "triage/fleet/logs/kernel_log.h"

#include <algorithm>
#include <charconv>

#include "kernels/support/error.h"
#include "kernels/support/text.h"

namespace lockstep::fleet {
namespace {

using Kind = LogEvent::Kind;
using Text = std::string_view;
constexpr size_t kNowhere = Text::npos;
constexpr int kMostCores = 1 << 16;

std::optional<Text> after(Text text, Text mark) {
  const size_t at = text.find(mark);
  return at == kNowhere ? std::nullopt : std::optional(text.substr(at + mark.size()));
}

Text until(Text text, Text stops) { return text.substr(0, text.find_first_of(stops)); }

std::optional<int> number_after(Text text, Text mark) {
  const Text rest = after(text, mark).value_or("");
  int number = 0;
  const bool is_read = std::from_chars(rest.data(), rest.data() + rest.size(), number).ec == std::errc();
  return is_read && number >= 0 && number < kMostCores ? std::optional(number) : std::nullopt;
}

/// The driver leaves out the function.
std::string pci_address(Text text) { return lower_case(text.substr(0, 10)) + ".0"; }

struct XidClass {
  std::vector<int> numbers;
  Kind kind;
  Site site;
  const char* what;
};
const std::vector<XidClass> kXids = {
    {{48, 94, 95, 140, 171, 172}, Kind::failure, Site::memory, "an uncorrectable memory error"},
    {{64}, Kind::failure, Site::memory, "a failed remapping"},
    {{74, 144, 145, 146, 147, 148, 149, 150}, Kind::failure, Site::transport, "an NVLink error"},
    {{79}, Kind::failure, Site::transport, "off the bus"},
    {{63, 92}, Kind::warning, Site::memory, "corrected memory errors"},
    {{62, 109, 119, 120, 143}, Kind::warning, Site::compute, "needs a reset"},
    {{13, 31, 32, 43}, Kind::crash, Site::compute, "usually the program's"}};

std::optional<LogEvent> read_xid(Text rest, const std::string& host) {
  if (rest.starts_with("PCI:")) rest.remove_prefix(4);
  const int number = number_after(rest, "): ").value_or(0);
  const auto known =
      std::ranges::find_if(kXids, [&](const XidClass& c) { return std::ranges::count(c.numbers, number) > 0; });
  if (known == kXids.end()) return std::nullopt;
  const Text name = until(after(rest, "name=").value_or(""), ",");
  return LogEvent{known->kind,
                  host,
                  {},
                  pci_address(rest),
                  std::string(name.starts_with('<') ? "" : name),
                  known->site,
                  fmt::format("Xid {}, {}", number, known->what)};
}

std::optional<LogEvent> read_machine_check(Text message, const std::string& host) {
  const std::optional<int> core = number_after(message, message.find("CPU:") != kNowhere ? "CPU:" : "CPU ");
  const Text status = after(after(message, " Bank ").value_or(""), ": ").value_or("");
  if (!core || (status.empty() && message.find("_STATUS[") == kNowhere)) return std::nullopt;
  uint64_t bits = 0;
  std::from_chars(status.data(), status.data() + status.size(), bits, 16);
  const bool is_uncorrected = (bits >> 61 & 1) != 0 || message.find("|UE|") != kNowhere;
  return LogEvent{is_uncorrected ? Kind::failure : Kind::warning,
                  host,
                  core,
                  "",
                  "",
                  Site::compute,
                  is_uncorrected ? "an uncorrected machine check" : "a corrected machine check"};
}

std::optional<LogEvent> read_crash(Text message, const std::string& host) {
  const bool is_trap = message.starts_with("traps: ");
  if (!is_trap && message.find("]: segfault at ") == kNowhere) return std::nullopt;
  const std::string program(until(message.substr(is_trap ? 7 : 0), "["));
  return LogEvent{Kind::crash, host,          number_after(message, "likely on CPU "), "",
                  program,     Site::compute, is_trap ? "a trap" : "a segfault"};
}

/// Crashes in the C library are as a rule the caller's, and tie nothing together.
std::vector<std::string> ties_of(Text message, Text stamp) {
  std::vector<std::string> ties;
  const Text process = until(after(message, message.starts_with("NVRM") ? "pid=" : "[").value_or(""), ",]");
  if (!process.empty()) ties.push_back(fmt::format("{} at {}", process, until(stamp, ".,")));
  const Text library = until(after(message, " in ").value_or(""), "[");
  const Text address = until(after(message, message.starts_with("traps") ? " ip:" : " ip ").value_or(""), " ");
  if (address.size() >= 3 && library.starts_with("lib") && !library.starts_with("libc.") &&
      !library.starts_with("libc-"))
    ties.push_back(fmt::format("{}+{}", library, address.substr(address.size() - 3)));
  return ties;
}

/// Without dmesg's level and time.
Text without_stamps(Text text) {
  if (text.starts_with("kern  :")) text = after(text.substr(7), ": ").value_or(text);
  const Text first = until(text, " ");
  if (first.size() > 20 && first[10] == 'T' && first[19] == ',') text.remove_prefix(first.size());
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    const size_t end = text.find(text.starts_with('<') ? '>' : ']');
    if ((!text.starts_with('<') && !text.starts_with('[')) || end == kNowhere || text.starts_with("[Hardware"))
      return text;
    text.remove_prefix(end + 1);
  }
}

}  // namespace

void LogReader::read_line(Text line, const std::string& host) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  if (line.starts_with('{')) {
    try {
      const Value entry = parse_json(line, "a line");
      const std::string& message = entry["MESSAGE"].text();
      ++lines;
      if (entry["_TRANSPORT"].is_null() || entry["_TRANSPORT"].text() == "kernel")
        read_message(message, entry["_HOSTNAME"].is_null() ? host : entry["_HOSTNAME"].text(),
                     !entry["_HOSTNAME"].is_null(), to_json(entry["__REALTIME_TIMESTAMP"]).substr(0, 11));
    } catch (const Error&) {
      return;  // A message that is not text, or a line that was cut.
    }
    return;
  }
  // In a system log, what other programs write about the kernel is not the kernel's word.
  const size_t colon = line.find(": ");
  const Text head = line.substr(0, colon);
  if (colon != kNowhere && head.ends_with(" kernel")) {
    const Text before = head.substr(0, head.size() - 7);
    const Text name = before.substr(before.rfind(' ') + 1);
    ++lines;
    const bool names_host = !name.empty() && name.find_first_of(":]") == kNowhere;
    return read_message(without_stamps(line.substr(colon + 2)), names_host ? std::string(name) : host, names_host,
                        before);
  }
  const Text message = without_stamps(line);
  const size_t before = events.size();
  read_message(message, host, false, line.substr(0, line.size() - message.size()));
  if (message.size() < line.size() || events.size() > before) {
    ++lines;
  } else if (!message.starts_with("NVRM")) {
    for (const Text mark : {"NVRM: Xid (", "]: segfault at ", "[Hardware Error]: CPU"})
      strange_lines += line.find(mark) != kNowhere ? 1 : 0;
  }
}

void LogReader::read_message(Text message, const std::string& host, bool names_host, Text stamp) {
  std::optional<LogEvent> event;
  if (message.starts_with("NVRM: Xid (")) {
    event = read_xid(message.substr(11), host);
  } else if (message.starts_with("NVRM: GPU at PCI:")) {
    if (const auto uuid = after(message, ": GPU-"))
      uuids[{host, pci_address(message.substr(17))}] = "GPU-" + std::string(until(*uuid, " \r"));
  } else if (message.starts_with("nvidia-nvswitch") && message.find(": SXid (") != kNowhere) {
    event = LogEvent{Kind::warning,
                     host,
                     {},
                     "",
                     "",
                     Site::transport,
                     fmt::format("SXid {} of an NVSwitch", number_after(message, "): ").value_or(0))};
  } else if (message.starts_with("mce: [Hardware Error]") || message.starts_with("[Hardware Error]")) {
    event = read_machine_check(message, host);
  } else if (until(message, "[").size() <= 15 + 7) {  // The kernel keeps 15 bytes of a program's name.
    event = read_crash(message, host);
  }
  if (!event) return;
  event->names_host = names_host;
  if (event->kind == Kind::crash) event->ties = ties_of(message, stamp);
  events.push_back(*event);
}

}  // namespace lockstep::fleet
