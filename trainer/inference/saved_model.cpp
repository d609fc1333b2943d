#include "trainer/inference/saved_model.h"

#include "checkpoint/run/folder.h"
#include "trainer/launch/pretrained.h"

namespace lockstep {
namespace {

struct Saved {
  CheckpointHeader header;
  StateSource state;
};

Saved saved_in(const Path& checkpoint) {
  const OpenCheckpoint opened = verify_checkpoint(checkpoint);
  return {opened.header, opened.state.source(true)};
}

Saved newest_checkpoint(const RunFolder& folder, const Console& console) {
  std::vector<int64_t> steps = folder.checkpoint_steps();
  const Ledger ledger(folder.ledger(), Ledger::Reading::indexed);
  ledger.require_whole();
  for (; !steps.empty(); steps.pop_back()) {
    Saved checkpoint;
    // A running job removes a checkpoint only once it has a newer one.
    if (!folder.unless_pruned(steps.back(), [&] { checkpoint = saved_in(folder.checkpoint(steps.back())); }))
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

Saved find_saved(const Path& target, const Console& console) {
  if (std::filesystem::is_regular_file(target)) return saved_in(target);
  if (!is_hub_folder(target)) return newest_checkpoint(RunFolder::existing(target), console);
  Config config;
  config.source = target;
  config.model_from = target;
  config.places["model.dropout"] = config.source;  // Only training drops out, so the folder's rates do not matter.
  configure_from_folder(config);
  complete_model(config);
  config.optimizer.min_lr = config.optimizer.lr;
  Saved imported{{}, imported_state(config)};
  imported.header.setup = to_setup(config);
  return imported;
}

}  // namespace

SavedModel::SavedModel(const Path& target, const Console& console) {
  const Saved checkpoint = find_saved(target, console);
  setup = checkpoint.header.setup;
  config = from_setup(setup, target);
  if (!is_hub_folder(target)) step = checkpoint.header.step;
  state = checkpoint.state;
  if (state.parameters != Layout(config.model).size())
    fail(Exit::damaged, "{}: does not have its model's parameters", target.string());
}

Tensor SavedModel::upload(Backend& backend, Buffers& buffers) const {
  const Type type = config.train.precision;
  const Tensor working = buffers.add(type, 1, state.parameters);
  buffers.allocate(backend);
  std::vector<float> weights;
  Digest digest = 0;
  for_chunks({0, state.parameters}, [&](Span chunk) {
    weights.resize(chunk.count);
    state.read(0, chunk, weights);
    backend.write_rounded(working.column_range(chunk.first, chunk.count), weights);
    digest += digest_on_host(weights, chunk.first);
  });
  state.check_weights(digest, config.source);
  return working;
}

}  // namespace lockstep
