// Turns the counts of a GPU's work into an estimate of its time on an H100 SXM. Every rate in it is an assumption;
// docs/gpu.md lists them.
#pragma once

#include "tests/cuda/emulator/emulator.h"

namespace estimate {

constexpr int kMultiprocessors = 132;
constexpr double kPeakFlops = 989e12;

struct Cost {
  double seconds = 0, calls = 0, bytes = 0, instructions = 0, waves = 0;

  void add(const Cost& other, double times = 1);
};

/// Adds up all work under the heading that was set last.
class H100 : public emulator::Recorder {
 public:
  /// Without a heading, work is neither done nor counted.
  void set_heading(std::string heading) { heading_ = std::move(heading); }
  std::map<std::string, Cost> take_costs() { return std::exchange(costs_, {}); }

  void launched(const ptx::Launch& launch, const ptx::Hardware& hardware) override;
  void multiplied(const Matmul& matmul) override;
  void filled(int64_t bytes) override;
  void copied(bool to_host) override;

 private:
  void add(const Cost& cost);

  std::string heading_;
  std::map<std::string, Cost> costs_;
  /// Of launches that differ only in their addresses, since the host last wrote to the GPU.
  std::map<std::vector<uint64_t>, Cost> known_;
};

}  // namespace estimate
