#include "trainer/run/train.h"

#include <algorithm>
#include <ctime>

#include "trainer/run/footprint.h"
#include "trainer/run/loop.h"
#include "trainer/step/known_answers.h"

namespace lockstep {
namespace {

std::string with_nccl_settings(const std::string& setup, const Group& group) {
  const std::map<std::string, std::string> settings = group.nccl_settings();
  if (settings.empty()) return setup;
  Value all = parse_json(setup, "the setup"), nccl = Value::map();
  for (const auto& [name, value] : settings) nccl.set(name, value);
  all.set("nccl", nccl);
  return to_json(all);
}

void require_room(const RunPlan& plan, Group& group, Backend& backend) {
  const bool has_writer = group.seats()[kWriter].device.host() == group.self().device.host();
  group.run_checked([&] {
    const Footprint footprint(plan.config, sharding_of(plan.config, group.size(), 0), group.size(),
                              backend.gpu_stream() != nullptr, &backend);
    if (const auto why =
            why_it_cannot_fit(footprint, plan.config, group.neighbours(), has_writer, backend.free_gpu_bytes()))
      refuse("{}: does not fit {}: {}", plan.config.source, group.self().device.host(), *why);
  });
}

}  // namespace

std::optional<TrainResult> train(RunPlan& plan, std::unique_ptr<Group> group, Backend& backend,
                                 const std::string& version) {
  require_room(plan, *group, backend);
  if (const auto failing = failing_gpus(backend, plan.config, *group); !failing.empty()) {
    throw SharedError(Exit::hardware, join(failing, "; ") + "; nothing was trained, and --exclude leaves a device out");
  }
  // A product for which the library failed its probe may take more scratch memory.
  if (is_block_math(plan.config.train.math)) require_room(plan, *group, backend);
  std::optional<Stepper> stepper;
  group->run_checked([&] {
    stepper.emplace(plan.config, backend, *plan.data, sharding_of(plan.config, group->size(), group->index()));
  });
  const LaunchRecord launch{.unix_time = std::time(nullptr),
                            .version = version,
                            .replay_class = plan.replay_class,
                            .backend = backend.name(),
                            .drill = plan.request.drill,
                            .seats = group->seats(),
                            .setup = with_nccl_settings(to_setup(plan.config), *group),
                            .arguments = plan.request.arguments(),
                            .ops = stepper->ops().instruments.addresses};
  Team team(std::move(group), plan, launch);
  return run_loop(plan, team, *stepper);
}

}  // namespace lockstep
