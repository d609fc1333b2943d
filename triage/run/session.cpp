#include "triage/run/session.h"

#include "kernels/devices/limits.h"

namespace lockstep {

void Session::keep_scene(int64_t step) {
  // The first faults are those that are examined. The last place goes to the latest state, from which a replay goes on.
  constexpr size_t kMostScenes = 5;
  // Beyond the first scene, this many must fit, since other ranks may share the host.
  constexpr int64_t kMargin = 16;
  if (workload.residence() != Residence::whole || scenes.contains(step) ||
      workload.replica().state != subject.ledger->state_at(step - 1))
    return;
  const auto is_short_of_memory = [&] {
    const auto bytes = static_cast<int64_t>(std::span(scenes.begin()->second.values).size_bytes());
    return available_memory().value_or(0) < kMargin * bytes;
  };
  if (scenes.size() == kMostScenes || (!scenes.empty() && is_short_of_memory())) {
    if (scenes.size() == 1 && scenes.begin()->first < step) return;
    scenes.erase(std::prev(scenes.end()));
  }
  workload.copy_state(scenes[step]);
}

std::optional<int64_t> Session::restore_before(Group& team, int64_t checkpoint, int64_t step) {
  const auto after = scenes.upper_bound(step);
  const int64_t kept = team.share(after == scenes.begin() ? 0 : std::prev(after)->first, 0);
  if (kept > checkpoint && !team.any(!scenes.contains(kept))) {
    workload.restore(team, scenes.at(kept));
    return kept - 1;
  }
  std::optional<StoredState> stored;
  StateSource source;
  team.run_checked([&] {
    subject.unless_pruned(checkpoint, [&] { source = stored.emplace(subject.open(checkpoint).state).source(); });
  });
  if (team.any(!source.read)) return std::nullopt;
  workload.restore(team, source);
  if (team.any(workload.replica().state != stored->digest()))
    throw SharedError(Exit::damaged, stored->name + ": did not give its state when it was read");
  return checkpoint;
}

}  // namespace lockstep
