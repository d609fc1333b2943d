#include "kernels/inventory/nvml.h"

#include <dlfcn.h>

#include <array>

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
    nvmlDevice_t device = nullptr;
    std::array<char, kTextBytes + 1> text{};
    if (call("nvmlDeviceGetHandleByIndex_v2", index, &device) &&
        call("nvmlDeviceGetUUID", device, text.data(), kTextBytes))
      uuids[index] = text.data();
  }
  return uuids;
}

std::optional<int64_t> Nvml::field(unsigned number, unsigned scope) const {
  nvmlFieldValue_t field{};
  field.fieldId = number;
  field.scopeId = scope;
  if (!get("FieldValues", 1, &field) || field.nvmlReturn != NVML_SUCCESS) return std::nullopt;
  switch (field.valueType) {
    case NVML_VALUE_TYPE_DOUBLE: return static_cast<int64_t>(field.value.dVal);
    case NVML_VALUE_TYPE_UNSIGNED_INT: return field.value.uiVal;
    case NVML_VALUE_TYPE_SIGNED_INT: return field.value.siVal;
    case NVML_VALUE_TYPE_UNSIGNED_SHORT: return field.value.usVal;
    default: return field.value.sllVal;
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
