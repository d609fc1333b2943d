#include "triage/fleet/scan/recipe_vote.h"

#include <algorithm>

#include "trainer/launch/pretrained.h"
#include "trainer/step/known_answers.h"
#include "trainer/step/known_blocks.h"
#include "trainer/step/replay_class.h"
#include "trainer/workload/vote.h"

namespace lockstep::fleet {
namespace {

/// What one device got for one step.
struct Answer {
  Result result;
  Replica replica;

  Digest digest() const { return fingerprint(result) + digest_of(replica); }
  auto fields() { return std::tie(result, replica); }
};

Answer answer_of(const StepRecord& record) {
  return {record.microbatches.front().result, record.ranks.front().after_update};
}

class Election {
 public:
  Election(const Config& config, Group& group, Backend& backend)
      : config_(config), group_(group), results_(group.size(), {"recipe"}) {
    group.run_checked([&] {
      first_ = config.model_from.empty() ? initial_state(config) : imported_state(config);
      stepper_.emplace(config, backend, data_.emplace(config, false));
      stepper_->restore(first_);
    });
  }

  std::vector<TestResult> run(double seconds, Pacer& pacer) {
    const Stopwatch watch;
    const auto alone = solo_group(group_.self());
    // A first tie between two gets one more step, in which second opinions can break it.
    for (int64_t step = 1, least = 1; step <= least || group_.share(watch.seconds() < seconds, 0); ++step) {
      // Fewer than three cannot break a tie, and the state before the step is gone once it is taken.
      std::optional<Answer> other;
      Answer own;
      group_.run_checked([&] {
        const bool asks = group_.size() == 1 || (group_.size() == 2 && has_tied_);
        if (const auto record = asks ? stepper_->second_opinion(step, std::nullopt) : std::nullopt)
          other = answer_of(*record);
        own = answer_of(take_plain_step(*stepper_, *alone, step, {.op_digests = true}));
        pacer.rest_if_due();
      });
      const bool had_tied = has_tied_;
      if (!count(step, group_.gather(own), group_.gather(other))) stepper_->restore(first_);
      if (has_tied_ && !had_tied) least = step + 1;
    }
    const bool has_witness =
        group_.size() > 1 || (stepper_->backend().gpu_stream() != nullptr && config_.train.math != Math::tensor_core);
    const bool has_culprit = std::ranges::any_of(results_, [](const TestResult& t) { return t.failures > 0; });
    for (TestResult& result : results_) {
      if (!has_witness) result.obstacle = "a vote needs a second device; start it under mpirun";
      if (has_tied_ && !has_culprit) result.obstacle = "the devices differed, with no majority; add a third";
    }
    return results_;
  }

 private:
  /// Returns whether all agreed.
  bool count(int64_t step, const std::vector<Answer>& answers, const std::vector<std::optional<Answer>>& others) {
    std::vector<Ballot> ballots;
    for (int member = 0; member < group_.size(); ++member) {
      ballots.push_back({member, answers[member].digest()});
      if (others[member]) ballots.push_back({group_.size() + member, others[member]->digest()});
      ++results_[member].tries;
    }
    if (std::ranges::count(ballots, ballots.front().value, &Ballot::value) == std::ssize(ballots)) return true;
    const std::optional<Digest> truth = group_.size() == 1 ? ballots.back().value : majority(ballots);
    has_tied_ |= !truth;
    const auto right = std::ranges::find(answers, truth, &Answer::digest);
    for (int member = 0; truth && member < group_.size(); ++member) {
      TestResult& result = results_[member];
      if (answers[member].digest() == truth || result.failures++ > 0) continue;
      if (right != answers.end()) {
        const auto& ops = answers[member].result.ops;
        const auto first = std::ranges::mismatch(ops, right->result.ops).in1;
        if (first != ops.end()) result.op = stepper_->ops().instruments.addresses.at(first - ops.begin());
      }
      result.evidence =
          fmt::format("step {} came to {} here, and to {} elsewhere{}", step, hex(answers[member].digest()),
                      hex(*truth), result.op.empty() ? "" : "; the first wrong op is " + result.op);
    }
    return false;
  }

  const Config& config_;
  Group& group_;
  HostState first_;
  std::optional<Dataset> data_;
  std::optional<Stepper> stepper_;
  std::vector<TestResult> results_;
  bool has_tied_ = false;
};

}  // namespace

std::vector<TestResult> vote_on_recipe(Config config, double seconds, Pacer& pacer, Group& group, Backend& backend) {
  // Every microbatch has the same shapes, and a step of one votes most often.
  config.train.microbatches = 1;
  group.run_checked([&] { Dataset(config, false).sign(config); });
  const std::vector<std::string> recipes = group.gather(to_json(recipe_of(config)));
  if (std::ranges::count(recipes, recipes.front()) < group.size())
    throw SharedError(Exit::bad_input,
                      config.source + ": it or its files differ between the hosts, which would be taken for a fault");
  settle_replay_class(config, "", backend, group);
  const std::vector<std::string> lines = gpus_with_wrong_blocks(backend, config.train.math, group, Exit::bad_input);
  std::vector<TestResult> results = Election(config, group, backend).run(seconds, pacer);
  for (int member = 0; member < group.size(); ++member) {
    if (!lines[member].empty() && results[member].failures++ == 0) results[member].evidence = lines[member];
  }
  return results;
}

}  // namespace lockstep::fleet
