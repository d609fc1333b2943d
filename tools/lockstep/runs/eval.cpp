#include <cmath>

#include "tools/lockstep/verification.h"
#include "trainer/inference/choices.h"
#include "trainer/inference/saved_model.h"
#include "trainer/run/cross_check.h"
#include "trainer/step/known_answers.h"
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
    arguments.required("RUN", target_, "A run, a checkpoint, a Hugging Face folder, or a name on the hub");
    arguments.repeated("--data", data_, "PATH",
                       "Text or token files (default: the run's validation split); may be repeated");
    arguments.optional("--format", format_, "FORMAT", "Of --data, as for data.format");
    arguments.integer("--context", context_, 1, 1 << 20, "Tokens in a window (default: model.context)");
    arguments.optional("--choices", choices_, "FILE", "Tokenized multiple-choice items, as JSON Lines");
    arguments.flag("--verify", verifies_, "Have a second device check all of it, and exit with 10 if one erred");
  }

  Exit run(Job& job) override {
    job.take_devices();
    Group& world = job.world();
    Backend& backend = job.start_backend(world);
    std::optional<SavedModel> saved;
    Split split;
    std::vector<ChoiceItem> items;
    Buffers buffers;
    Tensor weights, digest;
    Replica loaded;
    world.run_checked([&] {
      Config& config = saved.emplace(target_, job.console()).config;
      job.check_faults(config);
      if (choices_) items = read_choices(*choices_, config.model);
      split = open_split(config, job.console());
      weights = buffers.add(config.train.precision, 1, saved->state.parameters);
      digest = buffers.add(Type::int64, 1, 1);
      buffers.allocate(backend);
      loaded = upload_weights(saved->state, config.source, backend, weights);
    });
    require_right_blocks(backend, saved->config.train.math, world);
    backend.announce(saved->step.value_or(0), world.seats());
    if (verifies_ && world.any(world.share(loaded, 0) != loaded))
      throw SharedError(Exit::bad_input,
                        target_ + ": reads differently on some ranks than on others; no device is to blame");
    if (verifies_) verification_.findings = test_lone_device(job, backend, saved->config);
    const auto examine = [&] {
      backend.run({"check/all/digest", TakeDigest{digest, weights}});
      const auto mismatch = self_test(backend, saved->config);
      return world.gather(backend.read_values<Digest>(digest).front() != loaded.weights ? "the digest of its weights"
                          : mismatch                                                    ? describe(*mismatch)
                                                                                        : "");
    };

    Value json = Value::map(
        {{"step", saved->step}, {"loss", Value()}, {"perplexity", Value()}, {"tokens", split.predictions()}});
    std::string text;
    if (split.predictions() > 0) {
      SplitScorer scorer(saved->config, backend, weights, split, world);
      const double loss = scorer.mean(score(scoring_of(
                                                scorer, split, [] { return false; }, examine),
                                            world, saved->step));
      json.set("loss", loss);
      json.set("perplexity", std::exp(loss));
      text += fmt::format("loss {:.6f}, perplexity {:.3f}, over {}\n", loss, std::exp(loss),
                          counted(split.predictions(), "token"));
    }
    if (!items.empty()) {
      const auto score_items = [&](const std::vector<ScoreTask>& tasks, bool) {
        return score_choices(items, tasks, saved->config, backend, weights, world);
      };
      const auto show = [](const Score& s) {
        return fmt::format("losses with digest {} for item {}", hex(s.bits), s.batch + 1);
      };
      add_accuracy(count_right(score({std::ssize(items), score_items, examine, *choices_, show}, world, saved->step)),
                   json, text);
    }
    return job.once([&] {
      if (verifies_) verification_.tell(job, json);
      job.print(json, text);
      return verification_.exit();
    });
  }

 private:
  std::vector<Score> score(const Scoring& scoring, Group& world, std::optional<int64_t> step) {
    // A device that has only contradicted itself may do better the next time.
    constexpr int kMostTries = 3;
    std::vector<int> ranks(world.size());
    std::ranges::transform(world.seats(), ranks.begin(), &Seat::rank);
    for (int tries = 1;; ++tries) {
      const CrossChecked checked = cross_check(scoring, world, ranks, step.value_or(0), verifies_ ? 1 : 0);
      for (Finding finding : checked.findings.faults) {
        finding.in_replay = false;
        verification_.findings.push_back(finding);
      }
      verification_.is_verified &= checked.is_verified || !checked.scores;
      if (checked.scores) return *checked.scores;
      if (tries == kMostTries) verification_.give_up(join(checked.findings.doubts, "; "));
    }
  }

  static void add_accuracy(const ChoiceScore& score, Value& json, std::string& text) {
    const auto share = [&](int64_t right) { return static_cast<double>(right) / static_cast<double>(score.items); };
    json.set("items", score.items);
    json.set("accuracy", share(score.right));
    json.set("accuracy_per_token", share(score.right_per_token));
    text += fmt::format("accuracy {:.4f} by total loss and {:.4f} by loss per token, over {}\n", share(score.right),
                        share(score.right_per_token), counted(score.items, "item"));
  }

  Split open_split(Config& config, const Console& console) const {
    if (context_ > config.model.positions)
      refuse("--context {}: the model has {}", *context_, describe_positions(config.model));
    config.model.context = context_.value_or(config.model.context);
    if (data_.empty()) {
      if (choices_) return {};
      Split split = config.data.train.empty() ? Split() : stored_validation(config);
      if (split.predictions() == 0) refuse("{}: has no validation data; give --data PATH or --choices FILE", target_);
      return split;
    }
    if (format_) set_key(config, "data.format", *format_, "--format");
    config.data.trusts_format = false;
    const auto corpus = std::make_shared<Corpus>(data_, config, 1);
    if (const auto warning = corpus->warning()) console.say("warning: {}", *warning);
    if (corpus->size() < 2) refuse("{}: ends at token {}, and a loss needs 2", corpus->name(), corpus->size());
    return {corpus, 0, corpus->size()};
  }

  std::string target_;
  std::vector<std::string> data_;
  std::optional<std::string> format_;
  std::optional<int64_t> context_;
  std::optional<std::string> choices_;
  bool verifies_ = false;
  Verification verification_;
};

}  // namespace

std::unique_ptr<Command> eval_subcommand() { return std::make_unique<Eval>(); }

}  // namespace lockstep
