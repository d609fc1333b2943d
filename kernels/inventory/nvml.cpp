#include "kernels/inventory/nvml.h"

#include <dlfcn.h>

#include <array>
#include <bit>

#include "kernels/inventory/nvml_abi.h"

namespace lockstep {
namespace {

constexpr unsigned kTextBytes = 128;

}  // namespace

void* Nvml::find(const std::string& name) const { return library_ ? dlsym(library_.get(), name.c_str()) : nullptr; }

Nvml::Nvml(const std::string& uuid) : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW), dlclose) {
  is_started_ = call("nvmlInit_v2");
  if (is_started_ && !call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device_)) device_ = nullptr;
}

Nvml::~Nvml() {
  if (is_started_) call("nvmlShutdown");
}

std::optional<std::vector<std::string>> Nvml::all_uuids() const {
  unsigned count = 0;
  if (!is_started_ || !call("nvmlDeviceGetCount_v2", &count)) return std::nullopt;
  std::vector<std::string> uuids(count);
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    std::array<char, kTextBytes + 1> text{};
    if (call("nvmlDeviceGetHandleByIndex_v2", index, &device) &&
        call("nvmlDeviceGetUUID", device, text.data(), kTextBytes))
      uuids[index] = text.data();
  }
  return uuids;
}

std::optional<int64_t> Nvml::field(unsigned number, unsigned scope) const {
  nvml::FieldValue value{number, scope};
  if (!get("FieldValues", 1, &value) || value.status != 0) return std::nullopt;
  switch (value.type) {
    case nvml::kDouble: return static_cast<int64_t>(std::bit_cast<double>(value.bits));
    case nvml::kUnsignedInt: return static_cast<uint32_t>(value.bits);
    case nvml::kSignedInt: return static_cast<int32_t>(value.bits);
    case nvml::kUnsignedShort: return static_cast<uint16_t>(value.bits);
    default: return static_cast<int64_t>(value.bits);
  }
}

std::optional<std::string> Nvml::device_text(const std::string& what) const {
  std::array<char, kTextBytes + 1> text{};
  if (device_ == nullptr || !call("nvmlDeviceGet" + what, device_, text.data(), kTextBytes)) return std::nullopt;
  return text.data();
}

std::optional<std::string> Nvml::system_text(const std::string& what) const {
  std::array<char, kTextBytes + 1> text{};
  if (!is_started_ || !call("nvmlSystemGet" + what, text.data(), kTextBytes)) return std::nullopt;
  return text.data();
}

}  // namespace lockstep
