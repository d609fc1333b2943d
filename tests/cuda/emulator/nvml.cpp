// A stand-in for the calls of NVML that Lockstep makes. A GPU's serial is made from its UUID. NVML_NODE describes the
// host with a word for each GPU, such as "sound idle lost-link".
#include <nvidia/nvml.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <list>
#include <sstream>
#include <string>
#include <vector>

struct nvmlDevice_st {
  std::string uuid;
  unsigned index;
  std::string manner;
};

namespace {

constexpr unsigned kLinks = 4;
const auto kDone = static_cast<nvmlReturn_t>(0);
const auto kNotSupported = static_cast<nvmlReturn_t>(3);
const auto kLost = static_cast<nvmlReturn_t>(15);

std::vector<std::string> manners() {
  const char* node = std::getenv("NVML_NODE");
  std::istringstream words(node != nullptr ? node : "");
  return {std::istream_iterator<std::string>(words), {}};
}

nvmlReturn_t open(const std::string& uuid, unsigned index, nvmlDevice_t* device) {
  static std::list<nvmlDevice_st> opened;
  if (uuid.size() < 6) return kLost;
  *device = &opened.emplace_back(nvmlDevice_st{uuid, index, index < manners().size() ? manners()[index] : "sound"});
  return (*device)->manner == "lost" ? kLost : (*device)->manner == "forbidden" ? NVML_ERROR_NO_PERMISSION : kDone;
}

nvmlReturn_t put(char* text, unsigned size, const std::string& value) {
  std::snprintf(text, size, "%s", value.c_str());
  return kDone;
}

/// A GeForce supports next to nothing.
template <class T, class Value>
nvmlReturn_t give(nvmlDevice_t device, T* place, Value value, bool is_supported = true) {
  if (!is_supported || device->manner == "geforce") return kNotSupported;
  *place = static_cast<T>(value);
  return kDone;
}

void fill(nvmlDevice_t device, nvmlFieldValue_t& value) {
  const bool is_new = device->manner == "blackwell";
  const auto answer = [&](uint64_t number, bool is_supported = true) {
    value.valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
    // The rest of the union is not defined.
    value.nvmlReturn = give(device, &value.value.ullVal, number | uint64_t{0xdead} << 32, is_supported);
  };
  switch (value.fieldId) {
    case NVML_FI_DEV_NVLINK_LINK_COUNT: return answer(kLinks);
    case NVML_FI_DEV_MEMORY_TEMP: return answer(61);
    case NVML_FI_DEV_NVLINK_GET_SPEED:
      return answer(device->manner == "slow-link" && value.scopeId == 2 ? 13281 : 26562);
    case NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY:
    case NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY:
    case NVML_FI_DEV_NVLINK_ERROR_DL_CRC:
      return answer(value.fieldId + value.scopeId, !is_new && device->manner != "old");
    case NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS:
    case NVML_FI_DEV_NVLINK_COUNT_EFFECTIVE_ERRORS: return answer(value.fieldId, is_new);
    default: return answer(0, false);
  }
}

}  // namespace

extern "C" {
nvmlReturn_t nvmlInit_v2() { return kDone; }
nvmlReturn_t nvmlShutdown() { return kDone; }
nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned length) { return put(version, length, "580.00"); }
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* deviceCount) {
  *deviceCount = manners().size();
  return kDone;
}
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  return open("GPU-0" + std::to_string(index), index, device);
}
nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  return open(uuid, std::string(uuid).size() > 5 ? uuid[5] - '0' : 0, device);
}
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned length) {
  return put(uuid, length, device->uuid);
}
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t, char* name, unsigned length) { return put(name, length, "Stand-in"); }
nvmlReturn_t nvmlDeviceGetSerial(nvmlDevice_t device, char* serial, unsigned length) {
  return put(serial, length, "serial-" + device->uuid.substr(4, 2));
}
nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t, char* version, unsigned length) {
  return put(version, length, "96.00.00.00.01");
}
nvmlReturn_t nvmlDeviceGetBoardPartNumber(nvmlDevice_t, char*, unsigned) { return kNotSupported; }
nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  *pci = {};
  pci->bus = 0x9a + device->index;
  return kDone;
}
nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int valuesCount, nvmlFieldValue_t* values) {
  for (int i = 0; i < valuesCount; ++i) fill(device, values[i]);
  return kDone;
}
nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link, nvmlEnableState_t* isActive) {
  return give(device, isActive, device->manner == "lost-link" && link == 1 ? 0 : 1, link < kLinks);
}
nvmlReturn_t nvmlDeviceGetNvLinkErrorCounter(nvmlDevice_t device, unsigned, nvmlNvLinkErrorCounter_t counter,
                                             unsigned long long* counterValue) {
  return give(device, counterValue, 10 + counter, device->manner != "blackwell");
}
nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device, unsigned long long* clocksEventReasons) {
  return give(device, clocksEventReasons, device->manner == "idle" ? nvmlClocksEventReasonGpuIdle : 0,
              device->manner != "old");
}
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device, unsigned long long* clocksThrottleReasons) {
  return give(device, clocksThrottleReasons, nvmlClocksThrottleReasonHwThermalSlowdown);
}
nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t* temperature) {
  return give(device, &temperature->temperature, 55,
              device->manner != "old" && temperature->version == nvmlTemperature_v1);
}
nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t, unsigned* temp) {
  return give(device, temp, 91);
}
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t, unsigned* clock) {
  return give(device, clock, 1980);
}
nvmlReturn_t nvmlDeviceGetPcieReplayCounter(nvmlDevice_t device, unsigned* value) { return give(device, value, 7); }
nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t errorType, nvmlEccCounterType_t,
                                         unsigned long long* eccCounts) {
  return give(device, eccCounts,
              errorType == NVML_MEMORY_ERROR_TYPE_CORRECTED ? 3
              : device->manner == "bad-memory"              ? 2
                                                            : 0);
}
nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned* corrRows, unsigned* uncRows, unsigned* isPending,
                                       unsigned* failureOccurred) {
  *corrRows = *uncRows = *isPending = device->manner == "bad-memory" ? 1 : 0;
  return give(device, failureOccurred, *isPending);
}
}
