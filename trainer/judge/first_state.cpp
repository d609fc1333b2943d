#include "trainer/judge/first_state.h"

#include <algorithm>
#include <numeric>

#include "checkpoint/state/state.h"
#include "trainer/step/stepper.h"
#include "trainer/workload/vote.h"

namespace lockstep {
namespace {

/// What one of so many spans of the parameters adds to the digest.
Digest digest_share(const Config& config, int64_t share, int64_t shares) {
  const StateSource state = initial_state(config);
  const int64_t size = divide_up(state.parameters, shares);
  Digest digest = share == 0 ? state_digest(0, state.scalars) : 0;
  std::vector<float> values;
  for_state_chunks(overlap({0, state.parameters}, {share * size, size}), [&](int64_t part, Span chunk) {
    values.resize(chunk.count);
    state.read(part, chunk, values);
    digest += digest_on_host(values, part * state.parameters + chunk.first);
  });
  return digest;
}

}  // namespace

std::optional<std::string> doubt_first_state(const Config& config, Group& group, Digest digest,
                                             const Console& console) {
  const auto make = [&](int64_t share, int64_t shares) {
    Digest own = 0;
    group.run_checked_at_length([&] { own = digest_share(config, share, shares); });
    return group.gather(own);
  };
  // Any member may be the one that made it, so each share goes to two.
  const auto adds_up = [&](int turn) {
    const std::vector<Digest> shares = make((group.index() + turn) % group.size(), group.size());
    return std::reduce(shares.begin(), shares.end()) == digest;
  };
  if (adds_up(0) && (group.size() == 1 || adds_up(1))) return std::nullopt;

  std::vector<Ballot> ballots;
  std::vector<std::string> others;
  for (int member = 0; const Digest made : make(0, 1)) {
    if (made != digest && others.size() < 8)
      others.push_back(fmt::format("{} beside {}", hex(made), group.seats()[member].device.name));
    ballots.push_back({member++, made});
  }
  std::string evidence = fmt::format("the run's state 0 is {}, and making it again gave {}", hex(digest),
                                     others.empty() ? "another, once" : join(others, ", "));
  if (!others.empty() && majority(ballots, group.size()) != digest) return evidence;
  console.say("warning: {}; the others bear the run out. Run lockstep scan --device cpu", evidence);
  return std::nullopt;
}

std::vector<StepRange> taken_on_trust(const Config& config, bool has_parent, int64_t verified, int64_t last) {
  const bool is_from_a_file = !config.model_from.empty() || (has_parent && verified == 0);
  return merged({{0, is_from_a_file ? 0 : -1}, {verified + 1, last}});
}

}  // namespace lockstep
