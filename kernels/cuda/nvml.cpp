#include "kernels/cuda/nvml.h"

#include <dlfcn.h>

#include <array>

namespace lockstep {
namespace {

constexpr unsigned kTextBytes = 128;

}  // namespace

template <class... Arguments>
bool Nvml::call(const std::string& name, Arguments... arguments) const {
  const auto function =
      reinterpret_cast<int (*)(Arguments...)>(library_ ? dlsym(library_.get(), name.c_str()) : nullptr);
  return function != nullptr && function(arguments...) == 0;
}

Nvml::Nvml(const std::string& uuid) : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW), dlclose) {
  is_started_ = call("nvmlInit_v2");
  if (is_started_ && !call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device_)) device_ = nullptr;
}

Nvml::~Nvml() {
  if (is_started_) call("nvmlShutdown");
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
