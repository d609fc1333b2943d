#include "trainer/inference/saved_model.h"

#include "checkpoint/run/folder.h"
#include "trainer/launch/pretrained.h"

namespace lockstep {
namespace {

Checkpoint newest_checkpoint(const RunFolder& folder, const Console& console) {
  std::vector<int64_t> steps = folder.checkpoint_steps();
  const Ledger ledger(folder.ledger());
  ledger.require_whole();
  for (; !steps.empty(); steps.pop_back()) {
    Checkpoint checkpoint;
    // A running job removes a checkpoint only once it has a newer one.
    if (!folder.unless_pruned(steps.back(), [&] { checkpoint = read_checkpoint(folder.checkpoint(steps.back())); }))
      return newest_checkpoint(folder, console);
    if (!is_on_live_branch(folder, ledger, steps.back(), checkpoint.header)) continue;
    if (steps.back() < ledger.last_step()) {
      console.say("note: using checkpoint {}; the ledger goes on to step {}, which train --until {} would save",
                  steps.back(), ledger.last_step(), ledger.last_step());
    }
    return checkpoint;
  }
  refuse("{}: has no checkpoint", folder.root().string());
}

bool is_hub_folder(const Path& target) {
  std::error_code none;
  return std::filesystem::exists(target / "config.json", none) && !std::filesystem::exists(target / "ledger");
}

}  // namespace

Checkpoint read_saved(const Path& target, const Console& console) {
  if (std::filesystem::is_regular_file(target)) return read_checkpoint(target);
  if (!is_hub_folder(target)) return newest_checkpoint(RunFolder::existing(target), console);
  Config config;
  config.source = target;
  config.model_from = target;
  config.places["model.dropout"] = config.source;  // Only training drops out, so the folder's rates do not matter.
  configure_from_folder(config);
  complete_model(config);
  config.optimizer.min_lr = config.optimizer.lr;
  Checkpoint imported{{}, imported_state(config)};
  imported.header.setup = to_setup(config);
  return imported;
}

SavedModel::SavedModel(const Path& target, const Console& console) {
  const Checkpoint checkpoint = read_saved(target, console);
  config = from_setup(checkpoint.header.setup, target);
  if (!is_hub_folder(target)) step = checkpoint.header.step;
  weights.assign(checkpoint.state.weights().begin(), checkpoint.state.weights().end());
}

Tensor SavedModel::upload(Backend& backend, Buffers& buffers) const {
  const Type type = config.train.precision;
  const Tensor working = buffers.add(type, 1, std::ssize(weights));
  buffers.allocate(backend);
  backend.write_rounded(working, weights);
  return working;
}

}  // namespace lockstep
