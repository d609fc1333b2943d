#include "triage/fleet/telemetry/prometheus.h"

#include <algorithm>
#include <map>

#include "triage/fleet/telemetry/telemetry.h"

namespace lockstep::fleet {
namespace {

std::string label(std::string_view name, const std::string& text) {
  std::string escaped;
  // Through JSON and back, which replaces bytes that are not UTF-8.
  const Value valid = parse_json(to_json(text), "a label");
  for (const char c : valid.text())
    escaped += c == '\n' ? "\\n" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return fmt::format("{}=\"{}\"", name, escaped);
}

class Exposition {
 public:
  void add(const std::string& name, std::string_view help, const std::string& labels, const Value& value,
           double unit = 1) {
    if (value.is_null()) return;
    Family& family = families_["lockstep_" + name];
    family.help = help;
    family.samples[labels] = value.kind() == Value::Kind::boolean ? (value.boolean() ? 1 : 0) : value.real() * unit;
  }

  std::string text() const {
    std::string text;
    for (const auto& [name, family] : families_) {
      text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, family.help,
                          name.ends_with("_total") ? "counter" : "gauge");
      for (const auto& [labels, value] : family.samples) text += fmt::format("{}{{{}}} {}\n", name, labels, value);
    }
    return text;
  }

 private:
  struct Family {
    std::string help;
    std::map<std::string, double> samples;
  };
  std::map<std::string, Family> families_;
};

void add_pcie(Exposition& out, const std::string& labels, const Value& pcie) {
  out.add("pcie_lanes", "The narrowest hop to the root.", labels, pcie["width"]);
  out.add("pcie_max_lanes", "What the device can use.", labels, pcie["max_width"]);
  out.add("pcie_transfers_per_second", "The slowest hop to the root.", labels, pcie["gt_per_s"], 1e9);
}

void add_gpu(Exposition& out, const std::string& labels, const Value& gpu) {
  add_pcie(out, labels, gpu["pcie"]);
  out.add("pcie_replays_total", "Packets sent again.", labels, gpu["pcie_replays"]);
  out.add("ecc_corrected_total", "Since the driver was loaded.", labels, gpu["ecc_corrected"]);
  out.add("ecc_uncorrected_total", "Since the driver was loaded.", labels, gpu["ecc_uncorrected"]);
  out.add("remapped_rows", "Rows of memory that have been replaced.", labels, gpu["remapped_rows"]);
  out.add("remap_pending", "Whether a row waits for a reset.", labels, gpu["remap_pending"]);
  out.add("remap_failed", "Whether a row could not be replaced.", labels, gpu["remap_failed"]);
  out.add("temperature_celsius", "Of the GPU.", labels, gpu["celsius"]);
  out.add("memory_temperature_celsius", "Of its memory.", labels, gpu["memory_celsius"]);
  if (!gpu["throttled_by"].is_null())
    out.add("throttled", "Whether power or heat holds the clocks down.", labels, !gpu["throttled_by"].items().empty());
  for (const Value& link : items_or_none(gpu["nvlinks"])) {
    const std::string own = labels + "," + label("link", to_json(link["link"]));
    out.add("nvlink_active", "Whether the link is up.", own, link["active"]);
    out.add("nvlink_bytes_per_second", "Its speed in one direction.", own, link["gb_per_s"], 1e9);
    for (const char* kind : {"replays", "recoveries", "crc_errors"})
      out.add("nvlink_errors_total", "By kind.", own + "," + label("kind", kind), link[kind]);
  }
}

}  // namespace

std::string prometheus_text(const Value& telemetry, const std::vector<Finding>& problems,
                            const std::vector<Standing>& standings) {
  Exposition out;
  const auto add_verdict = [&](const std::string& device, bool is_known) {
    const bool is_degraded = std::ranges::any_of(
        problems, [&](const Finding& f) { return f.seat->device.name == device && f.site == Site::transport; });
    if (is_known || is_degraded)
      out.add("link_degraded", "Whether a link has less than it should.", label("device", device), is_degraded);
  };
  add_verdict(telemetry["host"].text(), false);
  out.add("cores", "Online.", label("device", telemetry["host"].text()), telemetry["cores"]);
  for (const Value& gpu : items_or_none(telemetry["gpus"])) {
    const Device device = seat_of_gpu(telemetry, gpu).device;
    add_gpu(out, label("device", device.name) + "," + label("uuid", device.hardware), gpu);
    add_verdict(device.name, gpu["pcie"]["state"].text() != "unknown");
  }
  for (const Value& port : telemetry["infiniband"].items()) {
    const std::string name = telemetry["host"].text() + "/" + port["port"].text();
    const std::string labels = label("device", name);
    add_pcie(out, labels + "," + label("uuid", ""), port["pcie"]);
    add_verdict(name, !port["lanes"].is_null());
    out.add("infiniband_active", "Whether the port is up.", labels, port["active"]);
    out.add("infiniband_bytes_per_second", "Its rate.", labels, port["gbit_per_s"], 1e9 / 8);
    out.add("infiniband_lanes", "Its width.", labels, port["lanes"]);
    for (const char* kind : {"symbol_error", "link_downed", "link_error_recovery", "port_rcv_errors"})
      out.add("infiniband_errors_total", "By kind.", labels + "," + label("kind", kind), port[kind]);
  }
  for (const Standing& s : standings) {
    const std::string labels =
        fmt::format("{},{},{}", label("device", s.device.name), label("hardware", s.device.hardware),
                    label("drill", s.drill ? "true" : "false"));
    out.add("device_faults", "Confirmed since it was last cleared.", labels, s.faults);
    out.add("device_quarantined", "Whether launches leave it idle.", labels, s.quarantined);
    if (s.scanned_at > 0) out.add("last_scan_timestamp_seconds", "When it last passed a scan.", labels, s.scanned_at);
  }
  return out.text();
}

}  // namespace lockstep::fleet
