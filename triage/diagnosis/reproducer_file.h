// One op that a device got wrong, in one HDF5 file that needs no run and no dataset. docs/formats.md has the layout.
#pragma once

#include "kernels/ops/case.h"
#include "kernels/support/file.h"

namespace lockstep {

constexpr int kReproducerFormatVersion = 1;

struct Reproducer {
  CaseData posed;
  /// What the suspect put out. Empty if that is not known.
  std::vector<Bytes> observed;
  /// Whether the inputs come from a seed. If not, they are the run's own.
  bool synthetic = false;
  bool drill = false;
  int64_t step = 0;
  int64_t numerics_version = 0;
  /// In tensor-core math, what the expected bits hold for. Empty otherwise.
  std::string tensor_core_class;
  /// JSON: the algorithms of tensor-core products; the suspect's and the control's facts and counts; the software.
  std::string algorithms = "{}";
  std::string suspect = "{}";
  std::string control = "{}";
  std::string versions = "{}";
  auto fields() {
    return std::tie(posed, observed, synthetic, drill, step, numerics_version, tensor_core_class, algorithms, suspect,
                    control, versions);
  }
};

/// The file appears whole or not at all.
void write_reproducer(const Path& path, const Reproducer& reproducer);
/// Fails as `damaged` if the file has changed, and refuses one of another kind.
Reproducer read_reproducer(const Path& path);

}  // namespace lockstep
