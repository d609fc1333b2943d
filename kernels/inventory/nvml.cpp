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

std::optional<std::vector<Nvml::Counted>> Nvml::all_gpus() const {
  unsigned count = 0;
  if (!is_started_ || !call("nvmlDeviceGetCount_v2", &count)) return std::nullopt;
  std::vector<Counted> gpus(count);
  for (unsigned index = 0; index < count; ++index) {
    nvmlDevice_t device = nullptr;
    std::array<char, kTextBytes + 1> text{};
    nvmlPciInfo_t pci{};
    nvmlReturn_t result = result_of("nvmlDeviceGetHandleByIndex_v2", index, &device);
    if (result == NVML_SUCCESS) result = result_of("nvmlDeviceGetUUID", device, text.data(), kTextBytes);
    if (result == NVML_SUCCESS) result = result_of("nvmlDeviceGetPciInfo_v3", device, &pci);
    gpus[index] = {text.data(), result == NVML_ERROR_GPU_IS_LOST || result == NVML_ERROR_INSUFFICIENT_POWER ||
                                    result == NVML_ERROR_IRQ_ISSUE || result == NVML_ERROR_UNKNOWN};
  }
  return gpus;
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
