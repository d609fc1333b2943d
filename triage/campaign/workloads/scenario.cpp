#include "triage/campaign/workloads/scenario.h"

#include "trainer/config/reader.h"
#include "trainer/inference/saved_model.h"
#include "trainer/run/train.h"

namespace lockstep::campaign {
namespace {

/// For a model that was not trained in fp16. The usual first scale would overflow.
constexpr float kSafeLossScale = 1024;

void train_first(const ModelSettings& model, const Path& run, Group& group, Backend& backend) {
  TrainRequest request;
  request.config_path = model.recipe;
  request.overrides = model.overrides;
  request.out = request.fleet = run;
  RunPlan plan(request, group, backend);
  std::optional<TrainResult> result;
  group.run_split([&] { result = train(plan, group.split(0), backend, "campaign"); });
  group.run_checked([&] {
    if (result && (result->exit != Exit::done || !result->findings.empty()))
      fail(result->findings.empty() ? result->exit : Exit::hardware, "{}: its training had trouble; see {}",
           model.place, command_on("inspect", run));
  });
}

/// Member 0 reads it for all.
std::shared_ptr<const Checkpoint> read_start(const ModelSettings& model, const Path& path, Group& group) {
  auto start = std::make_shared<Checkpoint>();
  group.run_checked([&] {
    try {
      if (group.index() != 0) return;
      const SavedModel saved(path, Console(true));
      start->header.setup = to_setup(saved.config);
      start->header.step = saved.step.value_or(0);
      start->state = read_whole(saved.state);
      saved.state.check_weights(digest_on_host(start->state.weights(), 0), path);
    } catch (const Error& error) {
      fail(error.exit(), "{}: {}", model.place, error.what());
    }
  });
  start->header.setup = group.share(start->header.setup, 0);
  start->header.step = group.share(start->header.step, 0);
  start->state.scalars = group.share(start->state.scalars, 0);
  start->state.values.resize(group.share(start->state.values.size(), 0));
  group.broadcast(std::as_writable_bytes(std::span(start->state.values)), 0);
  return start;
}

Config config_of(const ModelSettings& model, const Checkpoint& start) {
  Config config = from_setup(start.header.setup, model.place);
  const int64_t parameters = Layout(config.model).size();
  if (!model.from.empty()) KeyReader(keys_of(config), config.places).set_arguments(model.overrides);
  if (!model.data.empty()) {
    config.data = {.train = model.data, .validation = model.data, .holdout = 0};
  } else if (config.data.train.empty()) {
    refuse("{}: model '{}' needs data: a text or token file", model.place, model.name);
  }
  complete(config);
  if (Layout(config.model).size() != parameters) refuse("{}: 'set' changes the shape of a trained model", model.place);
  // A trial's reference must hold on any device, and nothing here may page anyone.
  config.train.math = Math::portable;
  config.guard.on_event.clear();
  config.optimizer.shard = false;
  return config;
}

}  // namespace

std::string Scenario::name() const {
  return fmt::format("{}/{}/{}", model, lockstep::name_of(config.train.precision), name_of(work));
}

Value Scenario::facts() const {
  const std::string& first = config.data.train.front();
  return Value::map({{"model", model},
                     {"family", recipe_of(config)["model.family"]},
                     {"parameters", start->state.parameters()},
                     {"precision", lockstep::name_of(config.train.precision)},
                     {"task", name_of(work)},
                     {"dataset", Path(first).filename().string()}});
}

std::vector<Scenario> open_scenarios(const Settings& settings, const Path& folder, Group& group, Backend& backend,
                                     bool is_done) {
  std::vector<Scenario> scenarios;
  for (const ModelSettings& model : settings.models) {
    const Path path = model.from.empty()
                          ? folder / "models" / model.name
                          : Path(model.from.substr(model.from.starts_with(kHubScheme) ? kHubScheme.size() : 0));
    if (model.from.empty() && !is_done) train_first(model, path, group, backend);
    const auto start = read_start(model, path, group);
    group.run_checked([&] {
      Config config = config_of(model, *start);
      const auto data = std::make_shared<const Dataset>(config);
      data->sign(config);
      const auto items = std::make_shared<const std::vector<ChoiceItem>>(
          model.items.empty() ? std::vector<ChoiceItem>() : read_choices(model.items, config.model));
      const Type own = config.train.precision;
      for (const Type precision : settings.precisions.empty() ? std::vector{own} : settings.precisions) {
        config.train.precision = precision;
        StateScalars scalars = start->state.scalars;
        if (precision != own) scalars = {scalars.updates, precision == Type::fp16 ? kSafeLossScale : 1};
        for (const Work work : settings.tasks)
          scenarios.push_back({model.name, work, config, start, data, scalars, items});
      }
    });
  }
  return scenarios;
}

}  // namespace lockstep::campaign
