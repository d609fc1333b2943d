#include "triage/evidence/search.h"

#include <algorithm>
#include <map>
#include <set>

#include "trainer/workload/vote.h"
#include "triage/evidence/odds.h"

namespace lockstep {
namespace {

/// A pool's links are blamed if its sums fail this many more times, in at most so many rounds.
constexpr int kLinkConfirmations = 2;
constexpr int kMostLinkRounds = 32;

/// The trace that two or more of these disjoint pools hold, and more devices than hold any other such.
std::optional<Digest> agreement(const std::vector<Pool>& pools, const std::vector<Outcome>& outcomes) {
  struct Support {
    int pools = 0;
    int devices = 0;
  };
  std::map<Digest, Support> support;
  for (size_t i = 0; i < pools.size(); ++i) {
    if (outcomes[i].failure != Failure::none) continue;
    Support& held = support[outcomes[i].trace];
    ++held.pools;
    held.devices += pools[i].size();
  }
  std::optional<Digest> truth;
  int most = 0;
  for (const auto& [trace, held] : support) {
    if (held.pools < 2 || held.devices < most) continue;
    truth = held.devices > most ? std::optional(trace) : std::nullopt;
    most = held.devices;
  }
  return truth;
}

class Search {
 public:
  Search(int devices, const Probe& probe, std::optional<Digest> recorded, const Demand& demand)
      : all_{0, devices}, probe_(probe), recorded_(recorded), demand_(demand) {}

  SearchResult run() {
    leaves_ = {all_};
    while (halve()) {
    }
    if (outcomes_.empty()) {
      result_.unresolved = {all_};
      return result_;
    }
    const bool is_contested = has_supported_dissent();
    // No half has used the links between the halves.
    if (!is_contested && !has_failure()) run_round({all_});
    result_.tries = demand_.steps * demand_.microbatches;
    for (const Pool& pool : leaves_)
      result_.tries = std::min(result_.tries, demand_.steps * std::max<int64_t>(1, demand_.microbatches / pool.size()));
    repeat(is_contested || has_failure());
    conclude();
    return result_;
  }

 private:
  std::vector<Outcome> ask(const std::vector<Pool>& pools) {
    std::vector<Outcome> outcomes = out_of_time_ ? std::vector<Outcome>() : probe_(pools);
    out_of_time_ = outcomes.empty();
    return outcomes;
  }

  std::vector<Outcome> run_round(const std::vector<Pool>& pools) {
    std::vector<Outcome> outcomes = ask(pools);
    if (!outcomes.empty()) ++result_.rounds;
    for (size_t i = 0; i < outcomes.size(); ++i) {
      outcomes_[pools[i]] = outcomes[i];
      result_.tree.push_back({result_.rounds, pools[i]});
    }
    return outcomes;
  }

  /// One round over the halves of the leaves that do not pass. Returns false if none can be halved.
  bool halve() {
    std::vector<Pool> halves;
    std::vector<Pool> leaves;
    for (const Pool& pool : leaves_) {
      const int middle = pool.first + pool.size() / 2;
      if (pool.size() > 1 && (outcomes_.empty() || !passes(pool))) {
        halves.insert(halves.end(), {{pool.first, middle}, {middle, pool.end}});
      } else {
        leaves.push_back(pool);
      }
    }
    if (halves.empty() || run_round(halves).empty()) return false;
    leaves.insert(leaves.end(), halves.begin(), halves.end());
    leaves_ = leaves;
    std::vector<Outcome> outcomes;
    outcomes.reserve(leaves.size());
    for (const Pool& pool : leaves) outcomes.push_back(outcomes_.at(pool));
    result_.truth = agreement(leaves, outcomes);
    return true;
  }

  bool is_right(const Outcome& outcome) const {
    return outcome.failure == Failure::none && outcome.trace == result_.truth;
  }
  bool passes(const Pool& pool) const { return is_right(outcomes_.at(pool)); }
  bool has_failure() const {
    return std::ranges::any_of(outcomes_, [&](const auto& entry) { return !is_right(entry.second); });
  }

  /// Whether a dissent has the support of two suspects, of a suspect and the ledger, or of the ledger against all.
  /// Pools with the same fault can agree on a wrong answer, and their healthy members would then seem to vote for it.
  bool has_supported_dissent() const {
    if (!has_failure()) return recorded_ && result_.truth != recorded_;
    std::map<Digest, int> holders;
    if (recorded_) holders[*recorded_] = 1;
    return std::ranges::any_of(leaves_, [&](const Pool& pool) {
      const Outcome& outcome = outcomes_.at(pool);
      return !passes(pool) && outcome.failure == Failure::none && ++holders[outcome.trace] > 1;
    });
  }

  /// Each device that is still hidden may take its part of the risk, and one more is always assumed.
  bool meets_demand() const {
    const double risk = (1 - demand_.confidence) / static_cast<double>(culprits().size() + 1);
    return result_.tries >= tries_needed(demand_.rate, 1 - risk);
  }

  /// Has every device answer for itself. A fault that comes and goes escapes the halving, and a mismatch here names it.
  void repeat(bool at_least_once) {
    const bool trusts_halving = !has_supported_dissent();
    std::vector<Pool> singles(all_.size());
    for (int device = 0; device < all_.size(); ++device) singles[device] = {device, device + 1};
    bool is_polled = false;
    while (std::exchange(at_least_once, false) || !meets_demand()) {
      const std::vector<Outcome> outcomes = ask(singles);
      if (outcomes.empty()) break;
      ++result_.repeats;
      if (result_.repeats == 1 && !trusts_halving) result_.truth.reset();
      std::vector<Ballot> ballots;
      for (int device = 0; device < all_.size(); ++device) {
        if (outcomes[device].failure == Failure::none) ballots.push_back({device, outcomes[device].trace});
      }
      if (const std::optional<Digest> agreed = majority(ballots, all_.size())) {
        // Majorities that contradict each other leave nothing to go by.
        if (std::exchange(is_polled, true) && agreed != result_.truth) return result_.truth.reset();
        result_.truth = agreed;
      }
      for (int device = 0; device < all_.size(); ++device) {
        if (!is_polled || !is_right(outcomes[device])) answers_.emplace_back(device, outcomes[device]);
      }
      result_.tries += demand_.steps * demand_.microbatches;
      if (has_failure() || !culprits().empty()) continue;
      if (const std::vector<Outcome> whole = ask({all_}); !whole.empty()) outcomes_[all_] = whole.front();
    }
    if (result_.repeats == 0 && !trusts_halving) result_.truth.reset();
    result_.met_demand = result_.truth && meets_demand();
  }

  /// The devices that went wrong on their own.
  std::set<int> culprits() const {
    std::set<int> found;
    const auto judge = [&](int device, const Outcome& outcome) {
      if (outcome.failure != Failure::none || (result_.truth && !is_right(outcome))) found.insert(device);
    };
    for (const auto& [pool, outcome] : outcomes_) {
      if (pool.size() == 1) judge(pool.first, outcome);
    }
    for (const auto& [device, outcome] : answers_) judge(device, outcome);
    return found;
  }

  void conclude() {
    const std::set<int> guilty = culprits();
    result_.culprits.assign(guilty.begin(), guilty.end());
    for (Probed& probed : result_.tree) probed.passed = passes(probed.pool);
    if (!result_.truth) return result_.unresolved.push_back(all_);
    std::ranges::sort(leaves_, {}, &Pool::first);
    for (const Pool& pool : leaves_) {
      if (result_.repeats == 0 && !passes(pool)) continue;
      for (int device = pool.first; device < pool.end; ++device) {
        if (!guilty.contains(device)) result_.cleared.push_back(device);
      }
    }

    // What is left are the smallest pools that failed although no member did alone.
    std::vector<Pool> failed;
    for (const auto& [pool, outcome] : outcomes_) {
      if (!is_right(outcome)) failed.push_back(pool);
    }
    std::vector<Pool> suspect_links;
    for (const Pool& pool : failed) {
      const auto inside = [&](const Pool& other) { return other != pool && pool.contains(other); };
      if (std::ranges::any_of(guilty, [&](int device) { return pool.holds(device); }) ||
          std::ranges::any_of(failed, inside))
        continue;
      // A device's own receiving may fail now and then too, so a link is blamed only once that is ruled out.
      (outcomes_.at(pool).failure == Failure::sum && result_.met_demand ? suspect_links : result_.unresolved)
          .push_back(pool);
    }
    confirm_links(suspect_links);
  }

  void confirm_links(std::vector<Pool> suspects) {
    std::map<Pool, int> failures;
    for (int round = 0; round < kMostLinkRounds && !suspects.empty(); ++round) {
      const std::vector<Outcome> outcomes = ask(suspects);
      if (outcomes.empty()) break;
      ++result_.repeats;
      for (size_t i = 0; i < suspects.size(); ++i) {
        if (outcomes[i].failure == Failure::sum && ++failures[suspects[i]] == kLinkConfirmations)
          result_.bad_links.push_back(suspects[i]);
      }
      std::erase_if(suspects, [&](const Pool& pool) { return failures[pool] == kLinkConfirmations; });
    }
    result_.unresolved.insert(result_.unresolved.end(), suspects.begin(), suspects.end());
  }

  Pool all_;
  const Probe& probe_;
  std::optional<Digest> recorded_;
  Demand demand_;
  /// Of the halving, and of the whole pool.
  std::map<Pool, Outcome> outcomes_;
  /// The smallest pools of the halving, which cover all devices.
  std::vector<Pool> leaves_;
  /// What single devices got in the repeats, less what was known to be right.
  std::vector<std::pair<int, Outcome>> answers_;
  bool out_of_time_ = false;
  SearchResult result_;
};

}  // namespace

SearchResult search_devices(int devices, const Probe& probe, std::optional<Digest> recorded, const Demand& demand) {
  return Search(devices, probe, recorded, demand).run();
}

}  // namespace lockstep
