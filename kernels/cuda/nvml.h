// NVIDIA's management library, which comes with the driver and is loaded at run time. It needs no CUDA in the build.
#pragma once

#include <memory>
#include <optional>
#include <string>

namespace lockstep {

/// Whatever the library or the GPU cannot answer is left out, and nothing fails.
class Nvml {
 public:
  explicit Nvml(const std::string& uuid);
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  /// What nvmlDeviceGetWHAT, or nvmlSystemGetWHAT, writes into a buffer.
  std::optional<std::string> device_text(const std::string& what) const;
  std::optional<std::string> system_text(const std::string& what) const;

 private:
  template <class... Arguments>
  bool call(const std::string& name, Arguments... arguments) const;

  std::unique_ptr<void, int (*)(void*)> library_;
  bool is_started_ = false;
  void* device_ = nullptr;
};

}  // namespace lockstep
