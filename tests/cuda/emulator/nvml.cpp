// A stand-in for the few calls of NVML that Lockstep makes. A GPU's serial is made from its UUID.
#include <cstdio>
#include <string>

namespace {

constexpr int kNotSupported = 3;

int put(char* text, unsigned size, const std::string& value) {
  return std::snprintf(text, size, "%s", value.c_str()) < 0 ? 1 : 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }
int nvmlDeviceGetHandleByUUID(const char* uuid, const void** device) {
  static std::string known;
  known = uuid;
  *device = &known;
  return 0;
}
int nvmlDeviceGetSerial(const std::string* device, char* text, unsigned size) {
  return put(text, size, "serial-" + device->substr(4, 2));
}
int nvmlDeviceGetVbiosVersion(const void*, char* text, unsigned size) { return put(text, size, "96.00.00.00.01"); }
int nvmlDeviceGetBoardPartNumber(const void*, char*, unsigned) { return kNotSupported; }
int nvmlSystemGetDriverVersion(char* text, unsigned size) { return put(text, size, "580.00"); }
}
// NOLINTEND(readability-identifier-naming)
