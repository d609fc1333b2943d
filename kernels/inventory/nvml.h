// NVIDIA's management library, which comes with the driver and is loaded at run time. It needs no CUDA in the build.
#pragma once

#include <nvidia/nvml.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lockstep {

/// Whatever the library or the GPU cannot answer is left out, and nothing fails.
class Nvml {
 public:
  explicit Nvml(const std::string& uuid);
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  struct Counted {
    /// Empty if it could not be opened.
    std::string uuid;
    /// The driver has lost it. One that this user or control group may not open is not lost.
    bool is_lost = false;
  };
  /// All this host's GPUs. Nothing without the library.
  std::optional<std::vector<Counted>> all_gpus() const;

  /// What nvmlDeviceGetWHAT, or nvmlSystemGetWHAT, writes into a buffer.
  std::optional<std::string> device_text(const std::string& what) const;
  std::optional<std::string> system_text(const std::string& what) const;
  /// Whether nvmlDeviceGetWHAT succeeds.
  template <class... Arguments>
  bool get(const std::string& what, Arguments... arguments) const {
    return device_ != nullptr && call("nvmlDeviceGet" + what, device_, arguments...);
  }
  /// The T that it returns through its last argument.
  template <class T, class... Arguments>
  std::optional<T> number(const std::string& what, Arguments... arguments) const {
    T value{};
    return get(what, arguments..., &value) ? std::optional(value) : std::nullopt;
  }
  std::optional<int64_t> field(unsigned number, unsigned scope = 0) const;

 private:
  void* find(const std::string& name) const;
  template <class... Arguments>
  nvmlReturn_t result_of(const std::string& name, Arguments... arguments) const {
    const auto function = reinterpret_cast<nvmlReturn_t (*)(Arguments...)>(find(name));
    return function != nullptr ? function(arguments...) : NVML_ERROR_FUNCTION_NOT_FOUND;
  }
  template <class... Arguments>
  bool call(const std::string& name, Arguments... arguments) const {
    return result_of(name, arguments...) == NVML_SUCCESS;
  }

  std::unique_ptr<void, int (*)(void*)> library_;
  bool is_started_ = false;
  nvmlDevice_t device_ = nullptr;
};

}  // namespace lockstep
