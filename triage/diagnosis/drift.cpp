#include "triage/diagnosis/drift.h"

#include <algorithm>
#include <cmath>

#include "kernels/ops/case.h"

namespace lockstep {
namespace {

/// The steps that are followed, and how far beyond them the run's next checkpoint may lie.
constexpr int64_t kFollowedSteps = 32;
constexpr int64_t kFurthestCheckpoint = 1000;

Drift between(const HostState& right, const HostState& wrong, int64_t step, bool from_checkpoint) {
  double squares = 0;
  double differences = 0;
  int64_t changed = 0;
  for (int64_t i = 0; i < right.parameters(); ++i) {
    const double weight = right.values[i];
    squares += weight * weight;
    differences += (wrong.values[i] - weight) * (wrong.values[i] - weight);
    changed += canonical_bits(right.values[i]) != canonical_bits(wrong.values[i]) ? 1 : 0;
  }
  return {step, std::sqrt(differences / squares),
          static_cast<double>(changed) / static_cast<double>(right.parameters()), from_checkpoint};
}

/// `first` is computed before any other microbatch, on the first member.
void advance(Stepper& stepper, Group& group, HostState& state, int64_t step, int64_t first = 0) {
  const int64_t microbatches = stepper.config().train.microbatches;
  Assignment assignment = deal(microbatches, group.seats());
  std::swap(assignment[0].microbatch, assignment[first].microbatch);
  stepper.restore(state);
  stepper.commit(group, stepper.attempt(group, step, assignment));
  stepper.copy_state(state);
}

}  // namespace

void Splice::arm(std::string address, std::vector<WrongElement> elements) {
  address_ = std::move(address);
  elements_ = std::move(elements);
}

void Splice::run(const Op& op) {
  inner().run(op);
  if (elements_.empty() || op.address != address_) return;
  const Tensor out = op.outputs().front();
  Bytes bytes = read_values<std::byte>(out);
  std::erase_if(elements_, [&](const WrongElement& element) {
    const int64_t index = element.index - op.piece.first;
    if (index < 0 || index >= out.size() || element_bits(out.type, bytes, index) != element.expected) return false;
    std::memcpy(&bytes[index * size_of(out.type)], &element.observed, size_of(out.type));
    return true;
  });
  write(out, bytes);
}

std::vector<Drift> measure_drift(Session& session, Splice& splice, Group& sound, const Budget& budget,
                                 const StateBeforeStep& scene, const Finding& finding,
                                 const std::optional<Difference>& difference) {
  const RecordedRun& subject = session.subject;
  const Ledger& ledger = *subject.ledger;
  if (scene.step > ledger.last_step()) return {};
  std::optional<HostState> wrong;
  if (difference && !finding.op.empty()) {
    if (sound.index() == 0 || !finding.microbatch) splice.arm(finding.op, difference->elements);
    advance(*session.workload.stepper(), sound, wrong.emplace(scene.state), scene.step, finding.microbatch.value_or(0));
    splice.arm("", {});
    // The curve is this fault's only if the difference leads to the very state that the culprit recorded.
    if (sound.share(wrong->digest(), 0) != ledger.step(scene.step).of_rank(finding.seat->rank).after_update.state)
      wrong.reset();
  }
  const int64_t followed = std::min(ledger.last_step(), scene.step + kFollowedSteps - 1);
  std::vector<int64_t> checkpoints = sound.share(subject.folder->checkpoint_steps(), 0);
  std::erase_if(checkpoints, [&](int64_t step) {
    return step < scene.step || step > std::min(ledger.last_step(), scene.step + kFurthestCheckpoint);
  });
  if (!checkpoints.empty())
    checkpoints.erase(std::upper_bound(checkpoints.begin() + 1, checkpoints.end(), followed), checkpoints.end());
  const int64_t last = std::max(wrong ? followed : 0, checkpoints.empty() ? 0 : checkpoints.back());

  std::vector<Drift> drift;
  HostState right = scene.state;
  for (int64_t step = scene.step; step <= last && !budget.is_spent(sound); ++step) {
    advance(*session.workload.stepper(), sound, right, step);
    if (wrong && step <= followed) {
      if (step > scene.step) advance(*session.workload.stepper(), sound, *wrong, step);
      drift.push_back(between(right, *wrong, step, false));
    }
    if (sound.index() != 0 || !std::ranges::binary_search(checkpoints, step)) continue;
    try {
      const Checkpoint stored = read_checkpoint(subject.folder->checkpoint(step));
      if (ledger.is_live(step, stored.header.chain)) drift.push_back(between(right, stored.state, step, true));
    } catch (const Error& error) {
      session.console.say("note: the report leaves out {}", error.what());
    }
  }
  return sound.share(drift, 0);
}

}  // namespace lockstep
