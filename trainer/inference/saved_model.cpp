#include "trainer/inference/saved_model.h"

#include "checkpoint/run/folder.h"
#include "kernels/cpu/cpu.h"
#include "trainer/launch/pretrained.h"

namespace lockstep {
namespace {

struct Saved {
  CheckpointHeader header;
  StateSource state;
  std::string origin;
};

bool is_hub_folder(const Path& target) {
  std::error_code none;
  return std::filesystem::exists(target / "config.json", none) && !std::filesystem::exists(target / "ledger");
}

Saved find_saved(const Path& target, const Console& console) {
  if (!is_hub_folder(target) && !is_hub_name(target)) {
    Saved saved;
    const auto hold = [&](const OpenCheckpoint& opened) {
      saved = {opened.header, opened.state.source(true), std::filesystem::absolute(opened.state.name)};
    };
    std::filesystem::is_regular_file(target) ? hold(verify_checkpoint(target))
                                             : void(newest_checkpoint(RunFolder::existing(target), console, hold));
    return saved;
  }
  Config config;
  config.source = target;
  set_key(config, "model.from", target.string(), target);
  const std::string origin = is_hub_name(target) ? target.string() : config.model_from;
  config.places["model.dropout"] = config.source;  // Only training drops out, so the folder's rates do not matter.
  configure_from_folder(config);
  for (const std::string& warning : config.warnings) console.say("warning: {}", warning);
  complete_model(config);
  config.optimizer.min_lr = config.optimizer.lr;
  Saved imported{{}, imported_state(config), origin};
  imported.header.setup = to_setup(config);
  return imported;
}

}  // namespace

SavedModel::SavedModel(const Path& target, const Console& console) {
  const Saved checkpoint = find_saved(target, console);
  setup = checkpoint.header.setup;
  config = from_setup(setup, target);
  if (!is_hub_folder(target) && !is_hub_name(target)) step = checkpoint.header.step;
  origin = checkpoint.origin;
  state = checkpoint.state;
  if (state.parameters != Layout(config.model).size())
    fail(Exit::damaged, "{}: does not have its model's parameters", target.string());
}

Replica upload_weights(const StateSource& state, const std::string& name, Backend& backend, const Tensor& working) {
  const auto host = make_cpu_backend("auto", 1);
  std::vector<float> weights;
  Bytes rounded;
  Replica digests;
  for_chunks({0, state.parameters}, [&](Span chunk) {
    weights.resize(chunk.count);
    rounded.resize(chunk.count * size_of(working.type));
    state.read(0, chunk, weights);
    Digest digest = 0;
    Buffer from{0, reinterpret_cast<std::byte*>(weights.data())}, to{0, rounded.data()},
        out{0, reinterpret_cast<std::byte*>(&digest)};
    const Tensor own = dense_view(to, working.type, 1, chunk.count);
    host->run({{}, Map{own, dense_view(from, Type::fp32, 1, chunk.count)}});
    host->run({{}, TakeDigest{dense_view(out, Type::int64, 1, 1), own, chunk.first}});
    backend.write(working.column_range(chunk.first, chunk.count), rounded);
    digests += {digest_on_host(weights, chunk.first), digest};
  });
  state.check_weights(digests.state, name);
  return digests;
}

}  // namespace lockstep
