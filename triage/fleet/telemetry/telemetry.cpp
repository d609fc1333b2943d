#include "triage/fleet/telemetry/telemetry.h"

#include <algorithm>
#include <ctime>
#include <fstream>

#include "kernels/cuda/choice.h"
#include "kernels/inventory/nvml.h"
#include "kernels/support/text.h"

namespace lockstep::fleet {
namespace {

namespace fs = std::filesystem;
constexpr unsigned kMostNvLinks = 36;

std::optional<std::string> line_in(const Path& path) {
  std::string line;
  return std::getline(std::ifstream(path), line) ? std::optional(line) : std::nullopt;
}

/// Such as the 16 of "16.0 GT/s PCIe". Nothing for "Unknown".
std::optional<double> number_in(const Path& path) {
  double number = 0;
  return std::ifstream(path) >> number ? std::optional(number) : std::nullopt;
}

std::vector<Path> entries(const Path& folder) {
  std::vector<Path> paths;
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(folder, none)) paths.push_back(entry.path());
  std::ranges::sort(paths);
  return paths;
}

template <class T, class U>
Value either(const std::optional<T>& first, const std::optional<U>& second) {
  return first ? Value(first) : Value(second);
}

/// The narrowest and slowest hop from a PCI device to the root. `is_busy` says whether it had reason to run at full
/// speed.
Value read_pcie(const Path& sysfs, const std::string& address, bool is_busy) {
  std::error_code none;
  const Path device = address.empty() ? Path() : fs::canonical(sysfs / "bus/pci/devices" / address, none);
  const auto in = [&](const Path& hop, const char* name) {
    return device.empty() ? std::nullopt : number_in(hop / name);
  };
  // NVML's maximum is already capped by the slot, and would hide a narrow one.
  const std::optional<double> max_width = in(device, "max_link_width");
  std::optional<double> width = in(device, "current_link_width"), speed = in(device, "current_link_speed");
  std::optional<double> max_speed = in(device, "max_link_speed");
  bool has_narrow_slot = false;
  const bool is_known = width > 0 && max_width > 0 && max_width < 255 && speed && max_speed;
  for (Path hop = device.parent_path(); is_known && in(hop, "current_link_width") > 0; hop = hop.parent_path()) {
    width = std::min(width, in(hop, "current_link_width"));
    speed = std::min(*speed, in(hop, "current_link_speed").value_or(*speed));
    max_speed = std::min(*max_speed, in(hop, "max_link_speed").value_or(*max_speed));
    has_narrow_slot |= in(hop, "max_link_width").value_or(*max_width) < max_width;
  }
  // To save power an idle link slows down, and may then narrow too.
  const bool rests = speed < max_speed && !is_busy && !has_narrow_slot;
  const char* state = !is_known                                ? "unknown"
                      : rests                                  ? "idle"
                      : width < max_width || speed < max_speed ? "degraded"
                                                               : "full";
  return Value::map(
      {{"state", state}, {"width", width}, {"max_width", max_width}, {"gt_per_s", speed}, {"max_gt_per_s", max_speed}});
}

Value read_nvlinks(const Nvml& gpu) {
  Value links = Value::list();
  const int64_t count =
      std::min<int64_t>(gpu.field(NVML_FI_DEV_NVLINK_LINK_COUNT).value_or(kMostNvLinks), kMostNvLinks);
  for (unsigned link = 0; link < count; ++link) {
    const auto state = gpu.number<int>("NvLinkState", link);
    if (!state) continue;
    const auto errors = [&](unsigned field, int counter, std::optional<unsigned> newer) {
      const Value old = either(gpu.field(field, link), gpu.number<uint64_t>("NvLinkErrorCounter", link, counter));
      return old.is_null() && newer ? Value(gpu.field(*newer, link)) : old;
    };
    const auto speed = gpu.field(NVML_FI_DEV_NVLINK_GET_SPEED, link);
    links.push(Value::map({{"link", link},
                           {"active", *state != 0},
                           {"gb_per_s", speed ? Value(static_cast<double>(*speed) / 1000) : Value()},
                           {"replays", errors(NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY, NVML_NVLINK_ERROR_DL_REPLAY, {})},
                           {"recoveries", errors(NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY, NVML_NVLINK_ERROR_DL_RECOVERY,
                                                 NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS)},
                           {"crc_errors", errors(NVML_FI_DEV_NVLINK_ERROR_DL_CRC, NVML_NVLINK_ERROR_DL_CRC_FLIT,
                                                 NVML_FI_DEV_NVLINK_COUNT_EFFECTIVE_ERRORS)}}));
  }
  return links.items().empty() && gpu.field(NVML_FI_DEV_NVLINK_LINK_COUNT) != 0 ? Value() : links;
}

Value throttle_names(std::optional<uint64_t> reasons) {
  if (!reasons) return {};
  Value names = Value::list();
  for (const auto& [bit, name] : {std::pair{nvmlClocksEventReasonSwPowerCap, "power cap"},
                                  {nvmlClocksThrottleReasonHwSlowdown, "hardware slowdown"},
                                  {nvmlClocksEventReasonSwThermalSlowdown, "software thermal"},
                                  {nvmlClocksThrottleReasonHwThermalSlowdown, "hardware thermal"},
                                  {nvmlClocksThrottleReasonHwPowerBrakeSlowdown, "power brake"}}) {
    if ((*reasons & bit) != 0) names.push(name);
  }
  return names;
}

Value read_gpu(const Path& sysfs, int64_t index, const Nvml::Counted& counted, std::string address) {
  const std::string& uuid = counted.uuid;
  const Nvml gpu(uuid);
  if (nvmlPciInfo_t pci{}; gpu.get("PciInfo_v3", &pci))
    address = fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
  auto reasons = gpu.number<uint64_t>("CurrentClocksEventReasons");
  if (!reasons) reasons = gpu.number<uint64_t>("CurrentClocksThrottleReasons");
  const bool is_busy = reasons && (*reasons & nvmlClocksEventReasonGpuIdle) == 0;
  unsigned corrected = 0, uncorrected = 0, pending = 0, failed = 0;
  const bool has_rows = gpu.get("RemappedRows", &corrected, &uncorrected, &pending, &failed);
  nvmlTemperature_t temperature{nvmlTemperature_v1, NVML_TEMPERATURE_GPU, 0};
  const Value celsius = gpu.get("TemperatureV", &temperature)
                            ? Value(temperature.temperature)
                            : Value(gpu.number<unsigned>("Temperature", NVML_TEMPERATURE_GPU));
  return Value::map(
      {{"index", index},
       {"uuid", null_if_empty(uuid)},
       {"pci_address", null_if_empty(address)},
       {"lost", counted.is_lost},
       {"model", gpu.device_text("Name")},
       {"vbios", gpu.device_text("VbiosVersion")},
       {"busy", is_busy},
       {"clock_mhz", gpu.number<unsigned>("ClockInfo", NVML_CLOCK_SM)},
       {"pcie", read_pcie(sysfs, address, is_busy)},
       {"pcie_replays", gpu.number<unsigned>("PcieReplayCounter")},
       {"nvlinks", read_nvlinks(gpu)},
       {"ecc_corrected", gpu.number<uint64_t>("TotalEccErrors", NVML_MEMORY_ERROR_TYPE_CORRECTED, NVML_VOLATILE_ECC)},
       {"ecc_uncorrected",
        gpu.number<uint64_t>("TotalEccErrors", NVML_MEMORY_ERROR_TYPE_UNCORRECTED, NVML_VOLATILE_ECC)},
       {"remapped_rows", has_rows ? Value(corrected + uncorrected) : Value()},
       {"remap_pending", has_rows ? Value(pending != 0) : Value()},
       {"remap_failed", has_rows ? Value(failed != 0) : Value()},
       {"celsius", celsius},
       {"memory_celsius", gpu.field(NVML_FI_DEV_MEMORY_TEMP)},
       {"throttled_by", throttle_names(reasons)}});
}

Value read_gpus(const Path& sysfs) {
  Value gpus = Value::list();
  if (const auto all = Nvml("").all_gpus()) {
    for (const Nvml::Counted& gpu : *all) gpus.push(read_gpu(sysfs, std::ssize(gpus.items()), gpu, ""));
    return gpus;
  }
  const std::vector<Path> devices = entries(sysfs / "bus/pci/devices");
  for (const Path& device : devices) {
    if (is_nvidia_gpu(device)) gpus.push(read_gpu(sysfs, std::ssize(gpus.items()), {}, device.filename()));
  }
  return devices.empty() ? Value() : gpus;
}

Value read_infiniband(const Path& sysfs) {
  Value ports = Value::list();
  for (const Path& adapter : entries(sysfs / "class/infiniband")) {
    std::error_code none;
    const std::string address = fs::canonical(adapter / "device", none).filename();
    for (const Path& port : entries(adapter / "ports")) {
      const std::string rate = line_in(port / "rate").value_or("");
      const auto state = line_in(port / "state");
      const size_t lanes = rate.find('(');
      Value entry = Value::map({{"port", adapter.filename().string() + ":" + port.filename().string()},
                                {"active", state ? Value(state->starts_with("4:")) : Value()},
                                {"gbit_per_s", number_in(port / "rate")},
                                {"lanes", lanes == std::string::npos ? Value() : Value(std::atoi(&rate[lanes + 1]))},
                                {"link_layer", line_in(port / "link_layer")},
                                {"pcie", read_pcie(sysfs, address, state && state->starts_with("4:"))}});
      for (const char* counter : {"symbol_error", "link_downed", "link_error_recovery", "port_rcv_errors"})
        entry.set(counter, number_in(port / "counters" / counter));
      ports.push(entry);
    }
  }
  return ports;
}

int64_t active_links(const Value& gpu) {
  return gpu["nvlinks"].is_null()
             ? -1
             : std::ranges::count_if(gpu["nvlinks"].items(), [](const Value& l) { return l["active"].boolean(); });
}

/// A host's GPUs are alike, so each should have what the best has.
std::vector<std::string> nvlink_problems(const Value& gpus, const Value& gpu) {
  if (gpu["nvlinks"].is_null()) return {};
  int64_t most = 0;
  double fastest = 0;
  for (const Value& other : gpus.items()) {
    most = std::max(most, active_links(other));
    for (const Value& link : active_links(other) > 0 ? other["nvlinks"].items() : std::vector<Value>())
      fastest = std::max(fastest, link["gb_per_s"].is_null() ? 0 : link["gb_per_s"].real());
  }
  std::vector<std::string> problems;
  if (active_links(gpu) < most)
    problems.push_back(fmt::format("{} NVLinks are active, and {} on another GPU here", active_links(gpu), most));
  for (const Value& link : gpu["nvlinks"].items()) {
    if (link["active"].boolean() && !link["gb_per_s"].is_null() && link["gb_per_s"].real() < fastest)
      problems.push_back(fmt::format("NVLink {} runs at {} GB/s, and others at {}", link["link"].integer(),
                                     link["gb_per_s"].real(), fastest));
  }
  return problems;
}

std::optional<std::string> pcie_problem(const Value& pcie) {
  if (pcie["state"].text() != "degraded") return std::nullopt;
  return fmt::format("its PCIe link is x{} at {} GT/s, and should be x{} at {}", pcie["width"].real(),
                     pcie["gt_per_s"].real(), pcie["max_width"].real(), pcie["max_gt_per_s"].real());
}

}  // namespace

Value read_telemetry(const Path& sysfs) {
  const Placement here = own_placement();
  return Value::map({{"host", here.host},
                     {"cores", here.cores_online},
                     {"gpus", read_gpus(sysfs)},
                     {"infiniband", read_infiniband(sysfs)}});
}

Seat seat_of_gpu(const Value& telemetry, const Value& gpu) {
  return {-1, Device::gpu(telemetry["host"].text(), gpu["index"].integer(), text_or_empty(gpu["uuid"]),
                          text_or_empty(gpu["pci_address"]))};
}

std::vector<std::string> unread_in(const Value& telemetry) {
  std::vector<std::string> unread;
  for (const Value& gpu : items_or_none(telemetry["gpus"])) {
    if (gpu["pci_address"].is_null() && !gpu["lost"].boolean())
      unread.push_back(seat_of_gpu(telemetry, gpu).device.name + ": this user or control group may not open it");
  }
  return unread;
}

std::vector<Measurements> measurements_in(const Value& telemetry) {
  const auto number = [](const Value& value) { return value.is_null() ? NAN : value.real(); };
  std::vector<Measurements> all;
  for (const Value& gpu : items_or_none(telemetry["gpus"])) {
    if (gpu["uuid"].is_null()) continue;
    Observation now{std::time(nullptr)};
    now[Metric::corrected_errors] = number(gpu["ecc_corrected"]);
    now[Metric::remapped_rows] = number(gpu["remapped_rows"]);
    double& errors = now[Metric::link_errors] = number(gpu["pcie_replays"]);
    for (const Value& link : items_or_none(gpu["nvlinks"])) {
      for (const char* counter : {"replays", "recoveries", "crc_errors"})
        errors = link[counter].is_null() ? errors : std::fmax(errors, 0) + link[counter].real();
    }
    // What an idle GPU shows cannot be compared with the rest.
    if (gpu["busy"].boolean()) {
      now[Metric::celsius] = number(gpu["celsius"]);
      now[Metric::clock_mhz] = number(gpu["clock_mhz"]);
      if (gpu["pcie"]["state"].text() != "unknown")
        now[Metric::link_gt_per_s] = gpu["pcie"]["width"].real() * gpu["pcie"]["gt_per_s"].real();
    }
    all.push_back(
        {seat_of_gpu(telemetry, gpu).device, text_or_empty(gpu["model"]), text_or_empty(gpu["vbios"]), {now}});
  }
  return all;
}

std::vector<Finding> problems_in(const Value& telemetry) {
  std::vector<Finding> findings;
  const auto add = [&](const Seat& seat, Site site, const std::optional<std::string>& evidence) {
    if (evidence)
      findings.push_back({.seat = seat, .step = -1, .site = site, .guard = Guard::telemetry, .evidence = *evidence});
  };
  for (const Value& gpu : items_or_none(telemetry["gpus"])) {
    const Seat seat = seat_of_gpu(telemetry, gpu);
    add(seat, Site::transport, pcie_problem(gpu["pcie"]));
    for (const std::string& problem : nvlink_problems(telemetry["gpus"], gpu)) add(seat, Site::transport, problem);
    if (gpu["lost"].boolean()) add(seat, Site::transport, "the driver counts it, and it does not answer");
    if (!gpu["ecc_uncorrected"].is_null() && gpu["ecc_uncorrected"].integer() > 0)
      add(seat, Site::memory,
          counted(gpu["ecc_uncorrected"].integer(), "uncorrected ECC error") + " since the driver was loaded");
    if (!gpu["remap_failed"].is_null() && gpu["remap_failed"].boolean())
      add(seat, Site::memory, "a failed row of its memory could not be remapped");
  }
  for (const Value& port : telemetry["infiniband"].items()) {
    if (port["active"].is_null() || !port["active"].boolean()) continue;
    const Seat seat{-1, {telemetry["host"].text() + "/" + port["port"].text()}};
    add(seat, Site::transport, pcie_problem(port["pcie"]));
    // Two lanes are how a split cable should be, and one is usual for Ethernet, so only --expect can judge those.
    // Adapters of other kinds, such as Amazon's EFA, make a width up from the rate.
    const bool is_infiniband = port["link_layer"].is_null() || port["link_layer"].text() == "InfiniBand";
    if (is_infiniband && !port["lanes"].is_null() && port["lanes"].integer() == 1)
      add(seat, Site::transport, "it has trained down to one lane");
  }
  return findings;
}

}  // namespace lockstep::fleet
