#include "triage/fleet/logs/kernel_log.h"

#include "kernels/support/error.h"
#include "kernels/support/text.h"

namespace lockstep::fleet {
namespace {

constexpr size_t kLongestLine = 1 << 24;
constexpr size_t kMostLogHosts = 1 << 17, kMostSlots = 256;
/// Messages of two cores may be printed a little out of order.
constexpr double kUptimeSlack = 2;

/// Crashes in the C library are as a rule the caller's, and tie nothing together.
void tie_crash(PlacedEvent& event, const KernelMessage& message) {
  const Text text = message.text;
  const Text process = until(after(text, text.starts_with("NVRM") ? "pid=" : "["), ",]").substr(0, 20);
  const int64_t second =
      message.unix_time.value_or(static_cast<int64_t>(std::clamp(message.uptime_seconds.value_or(0), 0.0, 1e15)));
  if (!process.empty()) event.process = fmt::format("{} at {}", process, second);
  const Text library = until(after(text, " in "), "[").substr(0, 80);
  const Text address = until(after(text, text.starts_with("traps") ? " ip:" : " ip "), " ");
  if (address.size() >= 3 && library.starts_with("lib") && !library.starts_with("libc.") &&
      !library.starts_with("libc-"))
    event.place = fmt::format("{}+{}", library, address.substr(address.size() - 3));
}

PlacedEvent at(LogEvent event, const KernelMessage& message) {
  return {std::move(event), {std::string(message.host)}, message.is_host_guessed, message.unix_time};
}

}  // namespace

LogReader::LogReader(LogHost host, std::function<void(const PlacedEvent&)> take,
                     std::function<void(const Sighting&)> see)
    : take_(std::move(take)),
      see_(std::move(see)),
      framing_(std::move(host), [this](const KernelMessage& message) { this->take(message); }) {}

void LogReader::read(Text bytes) {
  if (std::exchange(is_first_, false)) {
    for (const Text mark : {"\x1f\x8b", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd", "BZh9"}) {
      if (bytes.starts_with(mark)) refuse("is compressed; give it through zcat or the like, with - and --host");
    }
    if (bytes.starts_with("LPKSHHRH")) refuse("is a binary journal; give the output of journalctl -k --file");
  }
  if (!bytes.empty()) read_text(decoder_.decode(bytes));
}

/// A crash leaves zeros in a log, and the next line follows them at once.
void LogReader::read_text(Text text) {
  const auto ends_line = [](char c) { return c == '\n' || c == '\r' || c == '\0'; };
  while (!text.empty()) {
    const size_t end = std::ranges::find_if(text, ends_line) - text.begin();
    has_long_line_ |= line_.size() + end > kLongestLine;
    if (end == text.size() || !line_.empty()) line_ += text.substr(0, std::min(end, kLongestLine - line_.size()));
    if (end == text.size()) return;
    const Text line = line_.empty() ? text.substr(0, end) : Text(line_);
    if (!line.empty() || (text[end] != '\0' && !(follows_cr_ && text[end] == '\n'))) framing_.read_line(line);
    follows_cr_ = text[end] == '\r';
    line_.clear();
    text.remove_prefix(end + 1);
  }
}

std::vector<std::string> LogReader::finish() {
  read_text(decoder_.decode({}) + "\n");
  std::vector<std::string> doubts = framing_.finish();
  for (auto& [host, boot] : boots_) end(boot);
  if (has_long_line_)
    doubts.push_back(fmt::format("has a line of over {} MiB, whose end was not read", kLongestLine >> 20));
  if (has_too_many_hosts_)
    doubts.push_back(fmt::format("names over {} hosts, and the rest were not read", kMostLogHosts));
  return doubts;
}

void LogReader::take(const KernelMessage& message) {
  const Text text = message.text;
  if (text == kBootMark) {
    for (auto& [host, boot] : boots_) end(boot);
    return boots_.clear();
  }
  const std::string host(message.host);
  if (boots_.size() >= kMostLogHosts && !boots_.contains(host)) return void(has_too_many_hosts_ = true);
  Boot& boot = boots_[host];
  if (text.starts_with("Linux version ") || text.starts_with("NVRM: loading ") ||
      message.uptime_seconds.value_or(boot.uptime_seconds) < boot.uptime_seconds - kUptimeSlack)
    end(boot);
  boot.uptime_seconds = message.uptime_seconds.value_or(boot.uptime_seconds);

  if (text.starts_with("NVRM: The NVIDIA GPU ")) boot.named_gpu = pci_address_in(text);
  if (text.starts_with("NVRM: GPU at ") && has(text, ": GPU-") && boot.slots.size() < kMostSlots) {
    const std::string address = pci_address_in(text);
    const Device gpu{host + "/" + address, "GPU-" + std::string(until(after(text, ": GPU-"), " ]").substr(0, 36)),
                     address};
    return see_(boot.slots[address] = {gpu, message.is_host_guessed, message.unix_time});
  }
  if (begins_firmware_report(text) ||
      (boot.firmware_report && text.starts_with('{') && has(text, "[Hardware Error]")) ||
      (boot.firmware_report && has_any(text, {"section_type: ", " device_id: "})))
    return follow_firmware(boot, message);
  if (has(text, "DPC: containment event")) boot.contained = pci_sender_in(text);
  if (text.starts_with("mce: ") && has(text, " Bank ")) boot.may_be_deferred = may_be_deferred(text);
  if (boot.may_be_deferred && has_any(text, {": PROCESSOR 2:", ": PROCESSOR 9:"}))
    return place(boot, at(deferred_error(), message));
  const std::optional<LogEvent> event = read_message(text);
  if (!event) return;
  PlacedEvent placed = at(*event, message);
  if (has(text, "DPC: ERR_") && !boot.contained.empty()) placed.pci_address = boot.contained;
  if (placed.kind == LogEvent::Kind::crash) tie_crash(placed, message);
  if (placed.pci_address.empty() && placed.kind == LogEvent::Kind::failure && text.starts_with("NVRM"))
    placed.pci_address = boot.named_gpu;
  place(boot, std::move(placed));
}

void LogReader::follow_firmware(Boot& boot, const KernelMessage& message) {
  if (begins_firmware_report(message.text)) {
    // The severity of a whole report only stands if no section of it follows.
    if (boot.firmware_report && (boot.firmware_report->count > 0 || !has(message.text, ", type: ")))
      place(boot, *boot.firmware_report);
    boot.firmware_report = at({}, message);
  }
  read_firmware_line(message.text, *boot.firmware_report);
  if (has(message.text, "event severity: ")) boot.firmware_report->count = 0;
}

void LogReader::place(const Boot& boot, PlacedEvent event) const {
  Device& device = event.device;
  if (event.core) device = device.on_cores({*event.core});
  if (event.core) device.name = device.hardware;
  if (event.is_host_memory) device.name += "/memory";
  if (!event.pci_address.empty()) {
    device = {device.name + "/" + event.pci_address, "", event.pci_address};
    // In a log that runs backward, the GPU that was named last came later.
    const auto slot = boot.slots.find(event.pci_address);
    if (slot != boot.slots.end() && slot->second.unix_time.value_or(0) <= event.unix_time.value_or(INT64_MAX))
      device = slot->second.device;
  }
  take_(event);
}

void LogReader::end(Boot& boot) const {
  if (boot.firmware_report) place(boot, *boot.firmware_report);
  boot = {};
}

}  // namespace lockstep::fleet
