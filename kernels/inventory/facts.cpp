#include "kernels/inventory/facts.h"

#include <sys/utsname.h>

#include <fstream>

#include "kernels/inventory/nvml.h"

namespace lockstep {
namespace {

/// From the entry of the first core that this process may use.
Value cpu_fact(std::string_view key) {
  const std::vector<int> cores = own_placement().cores;
  std::ifstream file("/proc/cpuinfo");
  bool is_own = false;
  for (std::string line; std::getline(file, line);) {
    const size_t colon = line.find(": ");
    if (colon == std::string::npos) continue;
    const std::string name = line.substr(0, line.find('\t'));
    const std::string text = line.substr(colon + 2);
    if (name == "processor") is_own = cores.empty() || text == std::to_string(cores.front());
    if (is_own && name == key) return text;
  }
  return {};
}

}  // namespace

Value device_facts(const Device& device, const Backend& backend) {
  utsname system{};
  uname(&system);
  Value facts = Value::map({{"device", device.name},
                            {"hardware", null_if_empty(device.hardware)},
                            {"pci_address", null_if_empty(device.pci_address)},
                            {"backend", backend.name()},
                            {"kernel", fmt::format("{} {} {}", system.sysname, system.release, system.machine)},
                            {"compiler", __VERSION__}});
  if (backend.gpu_stream() == nullptr) {
    facts.set("model", cpu_fact("model name"));
    for (const char* key : {"stepping", "microcode"}) facts.set(key, cpu_fact(key));
    for (const char* key : {"serial", "vbios", "driver"}) facts.set(key, Value());
    return facts;
  }
  const Nvml nvml(device.hardware);
  facts.set("model", nvml.device_text("Name"));
  facts.set("serial", nvml.device_text("Serial"));
  facts.set("board", nvml.device_text("BoardPartNumber"));
  facts.set("vbios", nvml.device_text("VbiosVersion"));
  facts.set("driver", nvml.system_text("DriverVersion"));
  return facts;
}

}  // namespace lockstep
