#include "triage/search.h"

#include <algorithm>
#include <map>

namespace lockstep {
namespace {

/// How many more times a pool's sums must fail before its links are blamed.
constexpr int kLinkConfirmations = 2;

class Search {
 public:
  Search(int devices, const Probe& probe, std::optional<Digest> recorded)
      : all_{0, devices}, probe_(probe), recorded_(recorded) {}

  SearchResult run() {
    if (all_.size() < 2) return {.truth = {}, .culprits = {}, .cleared = {}, .bad_links = {}, .unresolved = {all_}};
    leaves_ = {all_};
    while (halve()) {
    }
    if (is_contested()) poll_everyone();
    sort_leaves();
    // No half has used the links between the halves.
    if (std::ssize(result_.cleared) == all_.size() && outcomes_.size() == 2) run_round({all_});
    explain_failed_pools();
    return result_;
  }

 private:
  void run_round(const std::vector<Pool>& pools) {
    const std::vector<Outcome> outcomes = probe_(pools);
    for (size_t i = 0; i < pools.size(); ++i) outcomes_[pools[i]] = outcomes[i];
    ++result_.rounds;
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
    if (halves.empty()) return false;
    run_round(halves);
    leaves.insert(leaves.end(), halves.begin(), halves.end());
    leaves_ = leaves;
    find_truth();
    return true;
  }

  /// The trace that two or more leaves hold, and more devices than hold any other such. Leaves are disjoint.
  void find_truth() {
    struct Support {
      int pools = 0;
      int devices = 0;
    };
    std::map<Digest, Support> support;
    for (const Pool& pool : leaves_) {
      const Outcome& outcome = outcomes_.at(pool);
      if (outcome.failure != Failure::none) continue;
      ++support[outcome.trace].pools;
      support[outcome.trace].devices += pool.size();
    }
    result_.truth.reset();
    int most = 0;
    for (const auto& [trace, held] : support) {
      if (held.pools < 2 || held.devices < most) continue;
      result_.truth = held.devices > most ? std::optional(trace) : std::nullopt;
      most = held.devices;
    }
  }

  bool passes(const Pool& pool) const {
    const Outcome& outcome = outcomes_.at(pool);
    return outcome.failure == Failure::none && outcome.trace == result_.truth;
  }

  /// Whether a dissent has support: that of two suspects, of a suspect and the ledger, or of the ledger against all.
  /// Pools with the same fault can agree on a wrong answer, and their healthy members would then seem to vote for it.
  bool is_contested() const {
    const bool unanimous = std::ranges::all_of(leaves_, [&](const Pool& pool) { return passes(pool); });
    if (unanimous) return recorded_ && result_.truth != recorded_;
    std::map<Digest, int> holders;
    if (recorded_) holders[*recorded_] = 1;
    for (const Pool& pool : leaves_) {
      const Outcome& outcome = outcomes_.at(pool);
      if (!passes(pool) && outcome.failure == Failure::none && ++holders[outcome.trace] > 1) return true;
    }
    return false;
  }

  /// Has every device answer for itself.
  void poll_everyone() {
    std::vector<Pool> unheard;
    leaves_.clear();
    for (int device = all_.first; device < all_.end; ++device) {
      leaves_.push_back({device, device + 1});
      if (!outcomes_.contains(leaves_.back())) unheard.push_back(leaves_.back());
    }
    if (!unheard.empty()) run_round(unheard);
    find_truth();
  }

  void sort_leaves() {
    std::ranges::sort(leaves_, {}, &Pool::first);
    for (const Pool& pool : leaves_) {
      if (passes(pool)) {
        for (int device = pool.first; device < pool.end; ++device) result_.cleared.push_back(device);
      } else if (result_.truth || outcomes_.at(pool).failure != Failure::none) {
        result_.culprits.push_back(pool.first);
      } else {
        result_.unresolved.push_back(pool);
      }
    }
  }

  /// Deals with the smallest pools that failed although every part of them passed.
  void explain_failed_pools() {
    if (!result_.truth) return;
    std::vector<Pool> failed;
    for (const auto& [pool, outcome] : outcomes_) {
      if (!passes(pool)) failed.push_back(pool);
    }
    std::vector<Pool> suspect_links;
    for (const Pool& pool : failed) {
      const auto inside = [&](const Pool& other) { return other != pool && pool.contains(other); };
      if (pool.size() == 1 || std::ranges::any_of(failed, inside)) continue;
      (outcomes_.at(pool).failure == Failure::sum ? suspect_links : result_.unresolved).push_back(pool);
    }
    for (int round = 0; round < kLinkConfirmations && !suspect_links.empty(); ++round) {
      run_round(suspect_links);
      std::erase_if(suspect_links, [&](const Pool& pool) {
        if (outcomes_.at(pool).failure == Failure::sum) return false;
        result_.unresolved.push_back(pool);
        return true;
      });
    }
    result_.bad_links = suspect_links;
  }

  Pool all_;
  const Probe& probe_;
  std::optional<Digest> recorded_;
  /// The latest of each pool that has been probed.
  std::map<Pool, Outcome> outcomes_;
  /// The smallest probed pools, which cover all devices.
  std::vector<Pool> leaves_;
  SearchResult result_;
};

}  // namespace

SearchResult search_devices(int devices, const Probe& probe, std::optional<Digest> recorded) {
  return Search(devices, probe, recorded).run();
}

}  // namespace lockstep
