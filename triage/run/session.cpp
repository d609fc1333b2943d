#include "triage/run/session.h"

#include "kernels/devices/limits.h"

namespace lockstep {

bool Session::has_room_for(int64_t states) const {
  const int64_t bytes = HostState::kParts * size_of(Type::fp32) * Layout(subject.config.model).size();
  return available_memory().value_or(StepRange::kOpen) / neighbours / states >= bytes;
}

void Session::keep_scene(int64_t step) {
  // The first faults are those that are examined. The last place goes to the latest state, from which a replay goes on.
  constexpr size_t kMostScenes = 5;
  const Digest right = subject.ledger->state_at(step - 1);
  if (workload.residence() != Residence::whole || scenes.contains(step) || workload.replica().state != right) return;
  if (scenes.size() == kMostScenes) scenes.erase(std::prev(scenes.end()));
  if (!has_room_for(kCopiesOfADiagnosis + 1)) return;
  workload.copy_state(scenes[step]);
  if (scenes[step].digest() != right) scenes.erase(step);
}

std::optional<int64_t> Session::restore_before(Group& team, int64_t checkpoint, int64_t step) {
  if (workload.residence() == Residence::constant) return checkpoint;
  const auto after = scenes.upper_bound(step);
  const int64_t kept = team.share(after == scenes.begin() ? 0 : std::prev(after)->first, 0);
  if (kept > checkpoint && !team.any(!scenes.contains(kept))) {
    workload.restore(team, scenes.at(kept));
    if (!team.any(workload.replica().state != subject.ledger->state_at(kept - 1))) return kept - 1;
    scenes.erase(kept);
  }
  const bool is_sharded = workload.residence() == Residence::sharded;
  std::optional<StoredState> stored;
  StateSource source;
  team.run_checked([&] {
    subject.unless_pruned(checkpoint,
                          [&] { source = stored.emplace(subject.open(checkpoint).state).source(!is_sharded); });
  });
  if (team.any(!source.read)) return std::nullopt;
  workload.restore(team, source);
  if (team.any(workload.replica().state != stored->digest()))
    throw SharedError(Exit::damaged, stored->name + ": did not give its state when it was read");
  if (is_sharded && team.any(workload.replica().weights != team.share(workload.replica().weights, 0))) {
    throw SharedError(
        Exit::inconclusive,
        stored->name + ": the hosts round its weights differently, so one miscomputes; run lockstep scan --device cpu");
  }
  return checkpoint;
}

}  // namespace lockstep
