// The few types and numbers of NVML that Lockstep uses, so that no build needs NVIDIA's header. A test checks them
// against it.
#pragma once

#include <array>
#include <cstdint>

namespace lockstep::nvml {

struct FieldValue {
  unsigned field = 0;
  unsigned scope = 0;
  int64_t timestamp = 0;
  int64_t latency = 0;
  int type = 0;
  int status = 0;
  uint64_t bits = 0;
};
constexpr int kDouble = 0, kUnsignedInt = 1, kSignedInt = 5, kUnsignedShort = 6;

struct PciInfo {
  std::array<char, 16> legacy_id{};
  unsigned domain = 0, bus = 0, device = 0, device_id = 0, subsystem_id = 0;
  std::array<char, 32> id{};
};

struct Temperature {
  unsigned version = 12 | 1U << 24;
  int sensor = 0;
  int celsius = 0;
};

// Fields.
constexpr unsigned kMemoryTemperature = 82, kLinkCount = 91;
constexpr unsigned kLinkReplays = 161, kLinkRecoveries = 162, kLinkCrcErrors = 163, kLinkSpeed = 164;
/// Blackwell has these in place of the three counters above.
constexpr unsigned kLinkRecoveryEvents = 215, kLinkEffectiveErrors = 219;

// For nvmlDeviceGetNvLinkErrorCounter and nvmlDeviceGetTotalEccErrors.
constexpr int kCountReplays = 0, kCountRecoveries = 1, kCountCrcFlits = 2;
constexpr int kCorrected = 0, kUncorrected = 1, kSinceDriverLoad = 0;

// Why the clocks are low.
constexpr uint64_t kIdle = 0x1, kPowerCap = 0x4, kHardwareSlowdown = 0x8, kSoftwareThermal = 0x20,
                   kHardwareThermal = 0x40, kPowerBrake = 0x80;

}  // namespace lockstep::nvml
