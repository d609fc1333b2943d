#include "kernels/cpu/cpu.h"

#include "kernels/cpu/targets.h"
#include "kernels/numbers/portable.h"
#include "kernels/reference/reference.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

class TunedBackend : public HostBackend {
 public:
  TunedBackend(cpu::Target target, int threads, bool spins) : target_(target), workers_(threads, spins) {}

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

std::unique_ptr<Backend> make_cpu_backend(const std::string& kernel_set, int threads, bool spins) {
  for (const cpu::Target& target : cpu::supported_targets()) {
    if (kernel_set == "auto" || kernel_set == target.name)
      return std::make_unique<TunedBackend>(target, threads, spins);
  }
  if (kernel_set != "auto" && kernel_set != "reference") {
    refuse("--kernels {}: this machine can run auto, {}", kernel_set, join(cpu_kernel_sets(), ", "));
  }
  return std::make_unique<ReferenceBackend>();
}

Digest digest_on_host(std::span<const float> values, int64_t first_index) {
  thread_local const std::unique_ptr<Backend> host = make_cpu_backend("auto", 1);
  if (values.empty()) return 0;
  Digest digest = 0;
  Buffer in{std::ssize(values) * 4, const_cast<std::byte*>(std::as_bytes(values).data())};
  Buffer out{sizeof digest, reinterpret_cast<std::byte*>(&digest)};
  host->run(
      {{},
       TakeDigest{dense_view(out, Type::int64, 1, 1), dense_view(in, Type::fp32, 1, std::ssize(values)), first_index}});
  return digest;
}

}  // namespace lockstep
