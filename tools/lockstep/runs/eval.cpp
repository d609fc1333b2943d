#include <cmath>

#include "tools/lockstep/job.h"
#include "trainer/inference/choices.h"
#include "trainer/inference/saved_model.h"
#include "trainer/step/known_blocks.h"

namespace lockstep {
namespace {

class Eval : public Command {
 public:
  Help help() const override {
    return {"eval", "Measure loss, perplexity and multiple-choice accuracy",
            "lockstep eval runs/a --data test.bin --choices hellaswag.jsonl", true};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RUN", target_, "A run, a checkpoint, or a Hugging Face folder");
    arguments.repeated("--data", data_, "PATH",
                       "Text or token files (default: the run's validation split); may be repeated");
    arguments.optional("--format", format_, "FORMAT", "Of --data, as for data.format");
    arguments.integer("--context", context_, 1, 1 << 20, "Tokens in a window (default: model.context)");
    arguments.optional("--choices", choices_, "FILE", "Tokenized multiple-choice items, as JSON Lines");
  }

  Exit run(Job& job) override {
    job.take_devices();
    Group& world = job.world();
    Backend& backend = job.start_backend(world);
    std::optional<SavedModel> saved;
    Split split;
    std::vector<ChoiceItem> items;
    Buffers buffers;
    Tensor weights;
    world.run_checked([&] {
      Config& config = saved.emplace(target_, job.console()).config;
      job.check_faults(config);
      if (choices_) items = read_choices(*choices_, config.model);
      split = open_split(config);
      weights = saved->upload(backend, buffers);
    });
    require_right_blocks(backend, saved->config.train.math, world);
    backend.announce(saved->step.value_or(0), world.seats());

    Value json = Value::map(
        {{"step", saved->step}, {"loss", Value()}, {"perplexity", Value()}, {"tokens", split.predictions()}});
    std::string text;
    if (split.predictions() > 0) {
      SplitScorer scorer(saved->config, backend, weights, split, world);
      std::vector<SplitScorer::Task> tasks(scorer.batches());
      for (int64_t batch = 0; batch < scorer.batches(); ++batch)
        tasks[batch] = {batch, world.seats()[batch % world.size()].rank};
      const double loss = scorer.mean(scorer.score(tasks, [] { return false; }).value());
      json.set("loss", loss);
      json.set("perplexity", std::exp(loss));
      text += fmt::format("loss {:.6f}, perplexity {:.3f}, over {}\n", loss, std::exp(loss),
                          counted(split.predictions(), "token"));
    }
    if (!items.empty()) add_accuracy(score_choices(items, saved->config, backend, weights, world), json, text);
    return job.once([&] {
      job.print(json, text);
      return Exit::done;
    });
  }

 private:
  static void add_accuracy(const ChoiceScore& score, Value& json, std::string& text) {
    const auto share = [&](int64_t right) { return static_cast<double>(right) / static_cast<double>(score.items); };
    json.set("items", score.items);
    json.set("accuracy", share(score.right));
    json.set("accuracy_per_token", share(score.right_per_token));
    text += fmt::format("accuracy {:.4f} by total loss and {:.4f} by loss per token, over {}\n", share(score.right),
                        share(score.right_per_token), counted(score.items, "item"));
  }

  Split open_split(Config& config) const {
    if (context_ > config.model.positions)
      refuse("--context {}: the model has {} positions", *context_, config.model.positions);
    config.model.context = context_.value_or(config.model.context);
    if (data_.empty()) {
      if (choices_) return {};
      Split split = config.data.train.empty() ? Split() : stored_validation(config);
      if (split.predictions() == 0) refuse("{}: has no validation data; give --data PATH or --choices FILE", target_);
      return split;
    }
    if (format_) set_key(config, "data.format", *format_, "--format");
    const auto corpus = std::make_shared<Corpus>(data_, config.data.format, config.model.vocab, config.seed, 1);
    if (corpus->size() < 2) refuse("{}: ends at token {}, and a loss needs 2", corpus->name(), corpus->size());
    return {corpus, 0, corpus->size()};
  }

  std::string target_;
  std::vector<std::string> data_;
  std::optional<std::string> format_;
  std::optional<int64_t> context_;
  std::optional<std::string> choices_;
};

}  // namespace

std::unique_ptr<Command> eval_subcommand() { return std::make_unique<Eval>(); }

}  // namespace lockstep
