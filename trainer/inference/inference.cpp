#include "trainer/inference/inference.h"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/cpu.h"
#include "kernels/support/hash.h"
#include "trainer/inference/sampling.h"
#include "trainer/inference/saved_model.h"
#include "trainer/step/known_answers.h"

namespace lockstep {
namespace {

/// As it would have been with the settings that `answer` was given under.
Result as_recorded(Result result, const Answered& answer) {
  if (answer.has_op_digests) return result;
  result.ops.clear();
  result.checksum = 0;
  return result;
}

}  // namespace

Inference::Inference(const Config& config, Backend& backend, DecoderSizes sizes, bool op_digests, bool checks_weights,
                     Steps steps)
    : config_(config),
      backend_(backend),
      sizes_(sizes),
      op_digests_(op_digests),
      checks_weights_(checks_weights),
      steps_(std::move(steps)),
      weights_(buffers_.add(config.train.precision, 1, Layout(config.model).size())),
      digest_(buffers_.add(Type::int64, 1, 1)),
      checker_(config, backend, weights_, {sizes, {.op_digests = op_digests}}) {
  buffers_.allocate(backend);
}

void Inference::restore(const StateSource& state) {
  source_ = state;
  replica_ = upload_weights(state, config_.source, backend_, weights_);
}

std::vector<std::string> Inference::addresses() const {
  std::vector<std::string> addresses(checker_.guards().ops().size());
  std::ranges::transform(checker_.guards().ops(), addresses.begin(), [](const Op* op) { return op->address.text(); });
  return addresses;
}

Result Inference::check(const Answered& answer, const std::function<void(size_t, const Op&, int64_t)>& watch) {
  checker_.add(0, answer.request, answer.tokens);
  for (;;) {
    const auto complete = checker_.run_pass([&](size_t number, const Op& op) {
      watch(number, op, backend_.read_values<int32_t>(checker_.decoder().positions_of(op)).front());
    });
    if (!complete.empty()) return as_recorded(complete.front().result, answer);
  }
}

/// A row at a time, since a value that is not finite spoils the earlier rows of its pass.
Result Inference::locate_overflow(const Answered& answer) {
  Digest before = 0;
  bool is_found = false;
  checker_.limit_rows(1);
  Result result = check(answer, [&](size_t, const Op& op, int64_t) {
    if (is_found) return;
    std::vector<float> values = backend_.read_widened(op.outputs().front());
    is_found = !are_finite(values);
    // Devices must agree on where such values are, and need not on their bits.
    std::ranges::replace_if(
        values, [](float value) { return !std::isfinite(value); }, INFINITY);
    before = mix(before) + digest_on_host(values, 0);
  });
  checker_.limit_rows(sizes_.rows);
  if (result.out_of_range) result.ops = {before, 0};
  return result;
}

StepRecord Inference::attempt(Group& group, int64_t step, const Assignment& assignment, AttemptOptions options) {
  const std::vector<Answered>& answers = steps_(step);
  microbatches_ = std::ssize(answers);
  backend_.announce(step, group.seats());
  const int rank = group.self().rank;
  std::vector<std::pair<int64_t, Result>> results;
  RankRecord own{rank, replica_, replica_, {}};
  group.run_checked_at_length([&] {
    for (int64_t i = 0; i < std::ssize(assignment); ++i) {
      const Answered& answer = answers.at(assignment[i].microbatch);
      if (assignment[i].rank != rank) continue;
      options.locates_overflow ? void(results.emplace_back(i, locate_overflow(answer)))
                               : checker_.add(i, answer.request, answer.tokens);
    }
    while (!checker_.is_idle()) {
      for (const Completion& done : checker_.run_pass())
        results.emplace_back(done.number, as_recorded(done.result, answers[assignment[done.number].microbatch]));
    }
    if (!checks_weights_) return;
    backend_.run({"check/all/digest", TakeDigest{digest_, weights_}});
    own.after_compute.weights = backend_.read_values<Digest>(digest_).front();
  });
  std::vector<Result> all(assignment.size());
  StepRecord record;
  record.step = step;
  record.loss = record.grad_norm = std::numeric_limits<double>::quiet_NaN();
  for (auto& [measured, theirs] : group.gather(std::pair(own, results))) {
    record.ranks.push_back(measured);
    for (auto& [i, result] : theirs) all[i] = std::move(result);
  }
  for (size_t i = 0; const Task& task : assignment)
    (task.summed ? record.microbatches : record.rechecks).push_back({task.microbatch, task.rank, std::move(all[i++])});
  std::ranges::sort(record.microbatches, {}, &Execution::microbatch);
  return record;
}

Update Inference::commit(Group& /*group*/, const StepRecord& attempt, std::optional<int> /*reader*/) {
  return {std::vector(attempt.ranks.size(), replica_)};
}

std::optional<std::string> Inference::self_test() {
  const auto mismatch = lockstep::self_test(backend_, config_);
  return mismatch ? std::optional(describe(*mismatch)) : std::nullopt;
}

std::optional<StepRecord> Inference::second_opinion(int64_t step, std::optional<int> microbatch) const {
  if (!microbatch) return std::nullopt;
  const Answered& answer = steps_(step).at(*microbatch);
  const auto backend = other_kernels(config_.model, std::ssize(answer.request.prompt) + std::ssize(answer.tokens));
  Inference other(config_, *backend, sizes_, op_digests_, false, steps_);
  other.restore(source_);
  return other.attempt(*solo_group({}), step, {{*microbatch, 0, false}});
}

std::optional<size_t> first_differing_op(const Result& a, const Result& b) {
  if (a.ops.size() != b.ops.size() || a.ops == b.ops) return std::nullopt;
  return std::ranges::mismatch(a.ops, b.ops).in1 - a.ops.begin();
}

}  // namespace lockstep
