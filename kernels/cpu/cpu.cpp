#include "kernels/cpu/cpu.h"

#include "kernels/cpu/targets.h"
#include "kernels/math/portable.h"
#include "kernels/reference/reference.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

class TunedBackend : public HostBackend {
 public:
  TunedBackend(cpu::Target target, int threads) : target_(target), workers_(threads) {}

  std::string name() const override {
    return fmt::format("{}, {}", target_.name, counted(workers_.threads(), "thread"));
  }
  void run(const Op& op) override {
    portable::set_floating_point_environment();
    target_.run(op, workers_);
  }

 private:
  cpu::Target target_;
  cpu::Workers workers_;
};

}  // namespace

std::vector<std::string> cpu_kernel_sets() {
  std::vector<std::string> names;
  for (const cpu::Target& target : cpu::supported_targets()) names.emplace_back(target.name);
  names.emplace_back("reference");
  return names;
}

std::unique_ptr<Backend> make_cpu_backend(const std::string& kernel_set, int threads) {
  for (const cpu::Target& target : cpu::supported_targets()) {
    if (kernel_set == "auto" || kernel_set == target.name) return std::make_unique<TunedBackend>(target, threads);
  }
  if (kernel_set != "auto" && kernel_set != "reference") {
    refuse("--kernels {}: this machine can run auto, {}", kernel_set, join(cpu_kernel_sets(), ", "));
  }
  return std::make_unique<ReferenceBackend>();
}

}  // namespace lockstep
