#include "kernels/cuda/choice.h"

#include <algorithm>
#include <fstream>
#include <map>

#include "kernels/support/text.h"

namespace lockstep {

bool is_nvidia_gpu(const Path& pci_device) {
  const auto first_word = [](const Path& path) {
    std::string word;
    std::ifstream(path) >> word;
    return word;
  };
  // Class 3 is display controllers. NVIDIA also makes bridges and sound devices.
  return first_word(pci_device / "vendor") == "0x10de" && first_word(pci_device / "class").starts_with("0x03");
}

bool has_nvidia_hardware(const Path& pci_devices) {
  std::error_code no_sysfs;
  const std::filesystem::directory_iterator devices(pci_devices, no_sysfs);
  return std::ranges::any_of(devices, [](const auto& device) { return is_nvidia_gpu(device.path()); });
}

GpuSurvey visible_gpus(GpuSurvey (*survey)()) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr && (*visible == '\0' || *visible == '-') ? GpuSurvey() : survey();
}

std::optional<Gpu> choose_gpu(const std::string& wanted, int local_rank, const GpuSurvey& survey, bool has_hardware) {
  const std::string word = lower_case(wanted);
  if (word == "cpu") return std::nullopt;
  if (!word.empty() && word != "cuda" && !word.starts_with("gpu-"))
    refuse("--device {}: expected cpu, cuda, or a GPU's UUID", wanted);
  const std::vector<Gpu>& gpus = survey.gpus;
  if (gpus.empty()) {
    const std::string why = survey.problem.empty() ? "CUDA_VISIBLE_DEVICES or the driver offers none" : survey.problem;
    if (!word.empty()) fail(Exit::failed, "--device {}: there is no GPU to use: {}", wanted, why);
    if (!has_hardware || survey.problem.empty()) return std::nullopt;
    // Falling back quietly would pass a broken node as a slow one.
    fail(Exit::failed, "this machine has an NVIDIA GPU that cannot be used: {}. Mend that, or give --device cpu", why);
  }
  // A launch that shows each rank only its own GPU needs no special case. Two ranks on one are refused later.
  if (!word.starts_with("gpu-")) return gpus[local_rank % gpus.size()];
  const auto matches = [&](const Gpu& gpu) { return lower_case(gpu.uuid).starts_with(word); };
  if (const auto count = std::ranges::count_if(gpus, matches); count != 1) {
    refuse("--device {}: {} of the visible GPUs have such a UUID; 'nvidia-smi -L' lists them", wanted, count);
  }
  return *std::ranges::find_if(gpus, matches);
}

std::vector<Seat> gpu_seats(std::vector<Seat> seats) {
  std::map<std::string, int> taken, numbers;
  for (Seat& seat : seats) {
    Device& device = seat.device;
    const std::string host = device.host();
    if (device.hardware.empty()) {
      refuse("rank {} on {} has no GPU, and other ranks have; a launch uses GPUs or, with --device cpu, none",
             seat.rank, host);
    }
    if (const auto [holder, is_free] = taken.emplace(device.hardware, seat.rank); !is_free) {
      refuse(
          "more ranks than GPUs on {}: ranks {} and {} would share {}; start one rank for each GPU, or give --device "
          "cpu",
          host, holder->second, seat.rank, device.hardware);
    }
    device = Device::gpu(host, numbers[host]++, device.hardware, device.pci_address);
  }
  return seats;
}

}  // namespace lockstep
