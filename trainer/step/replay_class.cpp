#include "trainer/step/replay_class.h"

#include "kernels/support/hash.h"
#include "kernels/support/text.h"
#include "trainer/schedule/step_ops.h"

namespace lockstep {

std::string replay_class(const Config& config, const Backend& backend) {
  if (is_block_math(config.train.math)) return fmt::format("{}/{}", name_of(config.train.math), kNumericsVersion);
  if (config.train.math == Math::portable || backend.tensor_core_class().empty())
    return fmt::format("portable/{}", kNumericsVersion);
  uint64_t hash = 0;
  for (const auto& [product, algorithm] : config.algorithms) hash = hash_bytes(pack(product, algorithm), hash);
  return fmt::format("tensor-core/{}, {}, algorithms {}", kNumericsVersion, backend.tensor_core_class(), hex(hash));
}

std::string settle_replay_class(Config& config, const std::string& recorded_class, Backend& backend, Group& group) {
  if (config.train.math != Math::tensor_core) return replay_class(config, backend);
  group.run_checked([&] {
    if (backend.tensor_core_class().empty()) {
      refuse("{}: train.math tensor-core needs a GPU, and {} is none", config.place("train.math"),
             group.self().device.name);
    }
    if (group.index() != 0) return;
    // A stored algorithm means something only to the library and the GPU that it was chosen for.
    const Algorithms known = replay_class(config, backend) == recorded_class ? config.algorithms : Algorithms();
    config.algorithms = backend.pin_algorithms(StepOps(config).microbatch.ops, known);
  });
  config.algorithms = from_setup(group.share(to_setup(config), 0), config.source).algorithms;
  std::string first = group.share(replay_class(config, backend), 0);
  group.run_checked([&] {
    if (const std::string own = replay_class(config, backend); own != first) {
      refuse("{} is in replay class '{}' and {} in '{}'; tensor-core math needs like GPUs and one cuBLAS",
             group.seats()[0].device.name, first, group.self().device.name, own);
    }
  });
  return first;
}

}  // namespace lockstep
