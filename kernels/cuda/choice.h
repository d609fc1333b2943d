// Which device each rank of a launch computes on.
#pragma once

#include "kernels/cuda/cuda.h"
#include "kernels/support/file.h"

namespace lockstep {

/// `pci_device` is a device's folder in sysfs.
bool is_nvidia_gpu(const Path& pci_device);
/// Whether the PCI bus, as sysfs shows it, has an NVIDIA GPU.
bool has_nvidia_hardware(const Path& pci_devices = "/sys/bus/pci/devices");

/// What `survey` finds, unless CUDA_VISIBLE_DEVICES hides them all. Then nothing is wrong, whatever the driver's state.
GpuSurvey visible_gpus(GpuSurvey (*survey)());

/// `wanted` is `cpu`, `cuda`, a GPU's UUID or the start of one, or empty for a GPU if there is one. Nothing means the
/// CPU.
std::optional<Gpu> choose_gpu(const std::string& wanted, int local_rank, const GpuSurvey& survey, bool has_hardware);

/// Renames CPU seats whose hardware is now a GPU. Refuses a rank without one, and two ranks on one.
std::vector<Seat> gpu_seats(std::vector<Seat> seats);

}  // namespace lockstep
