#include "trainer/launch/plan.h"

#include <algorithm>

#include "checkpoint/run/commands.h"
#include "checkpoint/run/events.h"
#include "checkpoint/run/parent.h"
#include "kernels/support/text.h"
#include "trainer/launch/pretrained.h"
#include "trainer/step/optimizer.h"
#include "trainer/step/replay_class.h"
#include "trainer/step/stepper.h"

namespace lockstep {
namespace {

/// What the writer finds on disk, for the others.
struct OnDisk {
  /// Of the run's last launch, and of the checkpoint that a new run starts from.
  std::optional<std::string> run_setup;
  std::optional<std::string> parent_setup;
  int64_t first_step = 0;
  bool has_parent = false;
  std::string replay_class{};
  /// Whether the run, or the one that a new run starts from, has ever taken a step.
  bool has_trained = true;
  auto fields() { return std::tie(run_setup, parent_setup, first_step, has_parent, replay_class, has_trained); }
};

/// A relaunch may repeat --from, even after that file has gone, but must not name another.
void check_same_parent(const RunPlan& plan, const Path& from) {
  const bool has_parent = plan.ledger->origin().has_parent();
  if (has_parent && !std::filesystem::exists(from)) return;
  if (has_parent) {
    const Value lineage = parse_json(plan.ledger->origin().lineage, plan.folder.ledger().string());
    if (lineage.items().back()["chain"].text() == hex(open_checkpoint(from).header.chain)) return;
  }
  refuse("{}: already holds a run that did not start from {}; choose a new --out", plan.folder.root().string(),
         from.string());
}

/// Training may go on from a wrong step, for a study of the fault, but not unawares.
void warn_of_convictions(const RunPlan& plan) {
  const std::optional<Path>& from = plan.request.from;
  if (plan.ledger) {
    if (const auto wrong = first_convicted_step(plan.folder, *plan.ledger)) {
      Console(true).say(
          "warning: a triage found step {} wrong, and this launch builds on it; to repair the run, stop and: {} {}",
          *wrong, command_on("rewind", plan.folder.root()), *wrong - 1);
    }
  } else if (from) {
    const CheckpointHeader header = open_checkpoint(*from).header;
    if (const auto parent = look_at_parent(*from, header.step, header.chain); parent && parent->wrong_step) {
      Console(true).say("warning: a triage found step {} of {} wrong, and {} builds on it; repair that run first",
                        *parent->wrong_step, parent->run.string(), from->string());
    }
  }
}

OnDisk read_parent(const Path& from) {
  File::open(from);
  const CheckpointHeader parent = open_checkpoint(from).header;
  return {.run_setup = {},
          .parent_setup = parent.setup,
          .first_step = parent.step,
          .has_parent = true,
          .has_trained = parent.step > 0};
}

OnDisk read_stored(RunPlan& plan) {
  const Path& root = plan.folder.root();
  const std::optional<Path>& from = plan.request.from;
  if (std::filesystem::exists(root) && !std::filesystem::is_directory(root))
    refuse("{}: is a file, and a run is a folder", root.string());
  if (!plan.folder.holds_run()) return from ? read_parent(*from) : OnDisk();
  plan.lock.emplace(plan.folder.lock());
  plan.ledger.emplace(plan.folder.ledger(), Ledger::Reading::indexed);
  plan.ledger->require_whole();
  if (plan.ledger->launches().back().is_inference())
    refuse("{}: holds a run of lockstep infer; choose another --out", root.string());
  if (from) check_same_parent(plan, *from);
  const Origin& origin = plan.ledger->origin();
  return {.run_setup = plan.ledger->launches().back().setup,
          .parent_setup = {},
          .first_step = origin.step,
          .has_parent = origin.has_parent(),
          .replay_class = plan.ledger->launches().back().replay_class,
          .has_trained = plan.ledger->last_attempted_step() > origin.step || plan.ledger->branches() > 0};
}

Config read_asked(const TrainRequest& request) {
  return request.stored_setup ? read_stored_config(*request.stored_setup, request.config_path, request.overrides)
                              : read_config(request.config_path, request.overrides);
}

/// Takes the model from a run or checkpoint whose weights we have, whether or not their source is still there.
void adopt_model(Config& config, const Config& earlier) {
  inherit(config, earlier, "model.");
  if (earlier.contents.contains("model.from")) config.contents["model.from"] = earlier.contents.at("model.from");
  config.model_from = earlier.model_from;
  config.imported = earlier.imported;
}

void check_same_shape(const Config& config, const Config& parent) {
  Config allowed = parent;
  allowed.model.dropout = config.model.dropout;
  allowed.model.context = config.model.context;
  allowed.model.padding_token = config.model.padding_token;
  allowed.contents = config.contents;
  if (parent.model.rotates()) allowed.model.positions = config.model.positions;
  if (const auto differences = recipe_differences(allowed, config, "model."); !differences.empty()) {
    refuse("{}: holds another model: {}", parent.source, join(differences, ", "));
  }
}

void check_resumable(const Config& config, const Config& before) {
  if (const auto differences = recipe_differences(before, config); !differences.empty()) {
    refuse("{}: was trained with another recipe: {}. Restore it, choose a new --out, or branch off with --from",
           before.source, join(differences, ", "));
  }
}

/// A schedule keeps the length that it began with, unless no step has used it or a new stage begins. Says which.
bool settle_schedule(Config& config, const Config& earlier, const OnDisk& stored) {
  const OptimizerConfig& before = earlier.optimizer;
  if (stored.has_parent) inherit(config, earlier, "optimizer.first_step");
  const bool is_placeholder = !stored.has_trained && (earlier.train.steps <= stored.first_step || !stored.has_parent) &&
                              before.decay_steps == std::max<int64_t>(earlier.train.steps - before.first_step, 0);
  if (is_placeholder || (stored.parent_setup && config.optimizer.first_step != before.first_step)) return false;
  if (stored.has_parent) inherit(config, earlier, "optimizer.warmup_steps");
  if (stored.has_parent) inherit(config, earlier, "optimizer.schedule");
  if (stored.has_parent && config.optimizer.schedule == before.schedule)
    inherit(config, earlier, "optimizer.cooldown_steps");
  const int64_t end = before.first_step + before.decay_steps;
  const bool is_unsaid =
      !config.has("optimizer.decay_steps") ||
      (config.place("optimizer.decay_steps") == config.source && config.train.steps > earlier.train.steps);
  if (is_unsaid && config.train.steps > end && config.optimizer.schedule != RateSchedule::constant) {
    config.warnings.push_back(
        fmt::format("the schedule stays as it began, with optimizer.decay_steps={}, so every step after {} has "
                    "optimizer.min_lr; for a new "
                    "schedule, start a run --from a checkpoint, with its step as optimizer.first_step",
                    before.decay_steps, end));
  }
  inherit(config, earlier, "optimizer.decay_steps");
  return true;
}

/// Completes `config`, and returns that of the run or checkpoint which it goes on from.
std::optional<Config> settle_keys(Config& config, const TrainRequest& request, const OnDisk& stored) {
  std::optional<Config> earlier;
  if (stored.run_setup) earlier = from_setup(*stored.run_setup, request.out);
  if (stored.parent_setup) earlier = from_setup(*stored.parent_setup, *request.from);

  const bool imports = !config.model_from.empty() && !stored.has_parent;
  const bool is_as_stored = earlier && request.stored_setup && config.model_from == earlier->model_from;
  if (imports && !is_as_stored && (!earlier || !keeps_model(config, *earlier))) {
    // A run keeps what it began with, though the folder's may be read otherwise by now.
    if (earlier) inherit(config, *earlier, "model.padding_token");
    configure_from_folder(config);
  } else if (earlier && (imports || stored.has_parent)) {
    adopt_model(config, *earlier);
  }
  // A run that began with its text as bytes goes on so.
  if (earlier) config.tokenizer = earlier->tokenizer;
  if (stored.parent_setup) check_same_shape(config, *earlier);
  config.data.trusts_format = stored.run_setup && earlier->data.trusts_format;
  if (stored.run_setup && stored.has_parent) inherit(config, *earlier, "data.skip");
  const bool keeps_schedule = earlier && settle_schedule(config, *earlier, stored);
  complete(config);
  if (stored.run_setup && !keeps_schedule) earlier->optimizer.decay_steps = config.optimizer.decay_steps;
  return earlier;
}

bool have_a_file_in_common(const std::vector<std::string>& patterns, const std::vector<std::string>& others) {
  if (std::ranges::find_first_of(patterns, others) != patterns.end()) return true;
  const std::set<Path> files = files_still_there(others);
  return std::ranges::any_of(files_still_there(patterns), [&](const Path& file) { return files.contains(file); });
}

/// A fork goes on with the sequence that its parent would have taken next.
void go_on_in_data(Config& config, const Config& parent, int64_t step) {
  if (parent.contents.contains("data.train") && parent.contents.at("data.train") != config.contents.at("data.train")) {
    if (have_a_file_in_common(config.data.train, parent.data.train))
      config.warnings.emplace_back(
          "other files or weights in data.train give the data a new order, so sequences that the parent run has seen "
          "may come again");
    return;
  }
  if (config.data.validation.empty() && config.data.holdout > parent.data.holdout)
    config.warnings.push_back("data.holdout has grown, so the parent run was trained on some of the validation data");
  if (config.seed != parent.seed || config.model.context != parent.model.context ||
      config.data.holdout != parent.data.holdout) {
    config.warnings.emplace_back(
        "another seed, model.context or data.holdout gives the data a new order, so sequences that the parent run has "
        "seen may come again");
    return;
  }
  if (!config.has("data.skip")) config.data.skip = parent.data.skip;
  if (parent.data.skip > 0 && config.has("data.skip") && config.data.skip < parent.data.skip) {
    config.warnings.push_back(fmt::format(
        "data.skip is a total, and the parent run's is {}, so this goes back in the data", parent.data.skip));
  }
  const auto batch = [](const Config& c) { return c.train.microbatches * c.train.microbatch_size; };
  const Int128 count = Int128{step + std::min(config.data.skip, parent.data.skip)} * (batch(parent) - batch(config)) +
                       parent.data.skip_sequences;
  if (count < -kMostSequences || count > kMostSequences)
    refuse("{}: the fork lies too far into its data", config.source);
  if (!config.has("data.skip_sequences")) config.data.skip_sequences = static_cast<int64_t>(count);
  if (config.data.skip_sequences == count) return;
  config.warnings.push_back(fmt::format("data.skip_sequences is {}, and {} would go on where the parent run stopped",
                                        config.data.skip_sequences, static_cast<int64_t>(count)));
}

void settle(RunPlan& plan, const OnDisk& stored) {
  Config& config = plan.config;
  const std::optional<Config> earlier = settle_keys(config, plan.request, stored);
  if (plan.last_step() < stored.first_step) {
    refuse("{}: this run's steps count on from {}, where its checkpoint stood; raise train.steps or --until",
           config.place("train.steps"), stored.first_step);
  }
  if (!config.guard.abft_ops.empty()) StepOps{config};  // Refuses globs that protect nothing.
  if (config.optimizer.first_step > stored.first_step) {
    refuse(
        "{}: optimizer.first_step is {}, and this run begins after step {}; it is for a run that starts --from that "
        "step's checkpoint",
        config.place("optimizer.first_step"), config.optimizer.first_step, stored.first_step);
  }
  plan.data.emplace(config).sign(config);
  if (stored.parent_setup) {
    go_on_in_data(config, *earlier, stored.first_step);
    plan.data->skip(config.data);
  }
  if (config.data.skip_sequences < 0)
    plan.data->microbatch(stored.first_step + 1, 0);  // Refuses a place before the data.

  if (!stored.run_setup) return;
  check_resumable(config, *earlier);
  config.algorithms = earlier->algorithms;
}

}  // namespace

std::vector<std::string> TrainRequest::arguments() const {
  std::vector<std::string> words = {config_path};
  words.insert(words.end(), overrides.begin(), overrides.end());
  if (from) words.insert(words.end(), {"--from", from->string()});
  for (const std::string& device : excluded) words.insert(words.end(), {"--exclude", device});
  if (spares > 0) words.insert(words.end(), {"--spares", std::to_string(spares)});
  words.insert(words.end(), {"--ranks", std::to_string(ranks)});
  return words;
}

Config planned_config(const TrainRequest& request) {
  Config config = read_asked(request);
  settle_keys(config, request, request.from ? read_parent(*request.from) : OnDisk{request.stored_setup, {}});
  return config;
}

RunPlan::RunPlan(TrainRequest asked, Group& group, Backend& backend) : request(std::move(asked)), folder(request.out) {
  group.run_checked([&] { config = read_asked(request); });
  OnDisk stored;
  group.run_checked([&] {
    if (group.index() == kWriter) stored = read_stored(*this);
  });
  stored = group.share(stored, kWriter);
  has_parent = stored.has_parent;
  is_new = !stored.run_setup;
  group.run_checked([&] { settle(*this, stored); });

  // Each rank reads its own copy of the files. One that differs would be taken for a faulty device.
  const std::string writers_setup = group.share(to_setup(config), kWriter);
  group.run_checked([&] {
    const Config writers = from_setup(writers_setup, config.source);
    if (const auto differences = recipe_differences(writers, config); !differences.empty()) {
      refuse("{}: reads differently on {} than on {}: {}", config.source, group.self().device.name,
             group.seats()[kWriter].device.name, join(differences, ", "));
    }
    config.train.steps = writers.train.steps;
    config.train.bucket_kib = writers.train.bucket_kib;
    config.train.shard_ranks = writers.train.shard_ranks;
    config.train.recompute = writers.train.recompute;
    config.train.validate_every = writers.train.validate_every;
    config.optimizer.shard = writers.optimizer.shard;
    config.checkpoint = writers.checkpoint;
    config.guard = writers.guard;
    config.train.head_chunk = writers.train.head_chunk;
    check_shard_ranks(config, group.size() + request.idle - request.spares, group.size() - request.spares_left);
  });

  group.run_checked_at_length([&] {
    if (group.index() != kWriter) return;
    for (const auto& some : {config.warnings, data->warnings()}) {
      for (const std::string& warning : some) Console(true).say("warning: {}", warning);
    }
    warn_of_convictions(*this);
  });

  replay_class = settle_replay_class(config, stored.replay_class, backend, group);
  changes_class = stored.run_setup && stored.replay_class != replay_class;
  if (changes_class && !request.new_replay_class) {
    throw SharedError(Exit::inconclusive, fmt::format("{}: was computed in replay class '{}', and this launch is in "
                                                      "'{}'; --new-replay-class goes on all the same, to other bits",
                                                      folder.root().string(), stored.replay_class, replay_class));
  }
}

void check_shard_ranks(const Config& config, int64_t launched, int64_t active) {
  const int64_t shards = config.train.shard_ranks;
  if (launched % shards == 0 || active % shards == 0) return;
  refuse("{}: train.shard_ranks is {}, which does not divide {}, spares aside; use {} ranks, or a divisor of {}",
         config.place("train.shard_ranks"), shards, counted(launched, "rank"), round_up(launched, shards), launched);
}

StateSource RunPlan::source_of(const FoundState& found) const {
  const auto opened = std::make_shared<StateReader>();
  const int64_t parameters = Layout(config.model).size();
  const auto read = [=, this](int64_t part, Span span, std::span<float> values) {
    if (found.stored && found.stored->parameters() != parameters)
      fail(Exit::damaged, "{}: does not have its model's {}", found.stored->name, counted(parameters, "parameter"));
    if (!*opened)
      *opened = (found.stored                ? found.stored->source()
                 : config.model_from.empty() ? initial_state(config)
                                             : imported_state(config))
                    .read;
    (*opened)(part, span, values);
  };
  return {found.scalars, parameters, read};
}

FirstState RunPlan::first_state(bool verifies) const {
  FirstState first{{}, {{.loss_scale = first_loss_scale(config.train)}}};
  first.header.lineage = "[]";
  if (!request.from) return first;
  const OpenCheckpoint opened = (verifies ? verify_checkpoint : open_checkpoint)(*request.from);
  first.header = opened.header;
  first.state.stored = opened.state;
  first.state.scalars.updates = opened.state.scalars.updates;
  const Config parent = from_setup(first.header.setup, *request.from);
  if (parent.train.precision == config.train.precision) first.state.scalars = opened.state.scalars;
  const auto known = look_at_parent(*request.from, first.header.step, first.header.chain);
  Value lineage = parse_json(first.header.lineage, request.from->string());
  lineage.push(Value::map({{"checkpoint", std::filesystem::absolute(*request.from).lexically_normal().string()},
                           {"step", first.header.step},
                           {"state", hex(first.header.state)},
                           {"chain", hex(first.header.chain)},
                           {"verified", known ? known->verified : 0},
                           {"drill", first.header.drill},
                           {"changed", Value::list_of(recipe_differences(parent, config))}}));
  first.header.lineage = to_json(lineage);
  return first;
}

}  // namespace lockstep
