#include "triage/fleet/scan/recipe_vote.h"

#include <algorithm>

#include "trainer/judge/judge.h"
#include "trainer/launch/pretrained.h"
#include "trainer/step/known_answers.h"
#include "trainer/step/known_blocks.h"
#include "trainer/step/replay_class.h"

namespace lockstep::fleet {
namespace {

/// Steps that the members have each done alone, as one attempt in which they only compare.
StepRecord side_by_side(const std::vector<StepRecord>& all) {
  StepRecord record;
  record.step = all.front().step;
  record.loss_scale = all.front().loss_scale;
  for (const StepRecord& own : all) {
    append(record.rechecks, own.microbatches);
    const RankRecord& rank = own.ranks.front();
    record.ranks.push_back({rank.rank, rank.before, rank.after_compute, {}, 0, rank.sent ^ rank.expected_checksum});
  }
  return record;
}

class Election {
 public:
  Election(const Config& config, Group& group, Backend& backend)
      : config_(config), group_(group), results_(group.size(), {"recipe"}) {
    group.run_checked([&] {
      first_ = read_whole(config.model_from.empty() ? initial_state(config) : imported_state(config));
      stepper_.emplace(config, backend, data_.emplace(config, false));
      stepper_->restore(first_);
    });
    if (std::ranges::count(group.gather(stepper_->replica()), stepper_->replica()) < group.size())
      throw SharedError(
          Exit::inconclusive,
          config.source + ": the hosts make different first states of it; run lockstep scan --device cpu");
  }

  std::vector<TestResult> run(double seconds, Pacer& pacer) {
    const Stopwatch watch;
    for (int64_t step = 1; step == 1 || group_.share(watch.seconds() < seconds, 0); ++step) {
      const Findings findings = judge(step);
      count(findings);
      group_.run_checked([&] {
        pacer.rest_if_due();
        if (!findings.is_quiet()) stepper_->restore(first_);
      });
      if (!findings.is_quiet()) first_step_ = step + 1;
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
  Findings judge(int64_t step) {
    const auto alone = solo_group(group_.self());
    const Digest began = stepper_->replica().state;
    std::optional<StepRecord> other;
    StepRecord own;
    group_.run_checked([&] {
      if (group_.size() == 1) other = stepper_->second_opinion(step, std::nullopt);
      own = stepper_->attempt(*alone, step, deal(1, alone->seats()), {.op_digests = true});
    });
    const StepRecord attempt = side_by_side(group_.gather(own));
    GroupWitnesses witnesses(*stepper_, group_);
    Findings findings = judge_step(witnesses, {attempt, began});
    name_ops(findings, attempt);
    if (!findings.is_quiet()) return findings;

    const Update update{group_.gather(stepper_->commit(*alone, own).replicas.front())};
    const auto redo = [&] {
      Digest again = 0;
      group_.run_checked_at_length([&] {
        stepper_->restore(first_);
        again = redo_update(*stepper_, group_.self(), first_step_, step);
      });
      return group_.gather(again);
    };
    findings = judge_step(witnesses, {attempt, began, nullptr, {}, &update, nullptr, redo});
    // A device that is alone has only the host's kernels to compare with.
    if (other && (other->ranks.front().after_update != stepper_->replica() ||
                  fingerprint(other->microbatches[0].result) != fingerprint(own.microbatches[0].result)))
      findings.faults.push_back({.seat = group_.self(), .step = step, .evidence = "the host's kernels get other bits"});
    return findings;
  }

  void name_ops(Findings& findings, const StepRecord& attempt) const {
    const auto is_sound = [&](const Execution& e) {
      return std::ranges::none_of(findings.faults, [&](const Finding& f) { return f.seat && f.seat->rank == e.rank; });
    };
    const auto right = std::ranges::find_if(attempt.rechecks, is_sound);
    for (Finding& fault : findings.faults) {
      if (!fault.microbatch || right == attempt.rechecks.end()) continue;
      const auto& ops = attempt.rechecks[group_.index_of(fault.seat->rank)].result.ops;
      const auto first = std::ranges::mismatch(ops, right->result.ops).in1;
      if (first != ops.end()) fault.op = stepper_->ops().instruments.addresses.at(first - ops.begin());
    }
  }

  void count(const Findings& findings) {
    has_tied_ |= !findings.doubts.empty();
    for (TestResult& result : results_) ++result.tries;
    for (const Finding& fault : by_culprit(findings.faults)) {
      if (!fault.seat) continue;
      TestResult& result = results_[group_.index_of(fault.seat->rank)];
      if (result.failures++ > 0) continue;
      result.op = fault.op;
      result.evidence = fmt::format("step {}: {}{}", fault.step, fault.evidence,
                                    fault.op.empty() ? "" : "; the first wrong op is " + fault.op);
    }
  }

  const Config& config_;
  Group& group_;
  HostState first_;
  std::optional<Dataset> data_;
  std::optional<Stepper> stepper_;
  std::vector<TestResult> results_;
  /// The step that began from `first_`.
  int64_t first_step_ = 1;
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
