#include "trainer/saved_model.h"

#include "checkpoint/run_folder.h"
#include "trainer/pretrained.h"

namespace lockstep {
namespace {

Checkpoint newest_checkpoint(const RunFolder& folder, const Console& console) {
  std::vector<int64_t> steps = folder.checkpoint_steps();
  const Ledger ledger(folder.ledger());
  ledger.require_whole();
  for (; !steps.empty(); steps.pop_back()) {
    Checkpoint checkpoint = read_checkpoint(folder.checkpoint(steps.back()));
    if (!is_on_live_branch(folder, ledger, steps.back(), checkpoint.header)) continue;
    if (steps.back() < ledger.last_step()) {
      console.say("note: using checkpoint {}; the ledger goes on to step {}, which train --until {} would save",
                  steps.back(), ledger.last_step(), ledger.last_step());
    }
    return checkpoint;
  }
  refuse("{}: has no checkpoint", folder.root().string());
}

}  // namespace

SavedModel::SavedModel(const Path& target, const Console& console) {
  HostState state;
  if (std::error_code none;
      std::filesystem::exists(target / "config.json", none) && !std::filesystem::exists(target / "ledger")) {
    config.source = target;
    config.model_from = target;
    config.places["model.dropout"] = config.source;  // Only training drops out, so the folder's rates do not matter.
    configure_from_folder(config);
    complete_model(config);
    state = imported_state(config);
  } else {
    Checkpoint checkpoint = std::filesystem::is_regular_file(target)
                                ? read_checkpoint(target)
                                : newest_checkpoint(RunFolder::existing(target), console);
    config = from_setup(checkpoint.header.setup, target);
    step = checkpoint.header.step;
    state = std::move(checkpoint.state);
  }
  weights.assign(state.weights().begin(), state.weights().end());
}

Tensor SavedModel::upload(Backend& backend, Buffers& buffers) const {
  const Type type = config.train.precision;
  const Tensor working = buffers.add(type, 1, std::ssize(weights));
  buffers.allocate(backend);
  Bytes bytes(weights.size() * size_of(type));
  for (size_t i = 0; i < weights.size(); ++i) store_value(type, &bytes[i * size_of(type)], weights[i]);
  backend.write(working, bytes);
  return working;
}

}  // namespace lockstep
