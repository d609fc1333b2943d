#include "triage/campaign/results/protection.h"

#include <algorithm>
#include <cmath>

#include "triage/campaign/workloads/training.h"

namespace lockstep::campaign {
namespace {

/// A product with few trials is taken to be like the others, with the weight of this many.
constexpr double kPriorTrials = 10;

/// What is unrecoverable is caught for nothing by the range check.
Records harmful(const Records& trials) { return where(where(trials, "outcome", "silent"), "visible", "true"); }
Records in_products(const Records& trials) {
  Records some;
  std::ranges::copy_if(trials, std::back_inserter(some),
                       [](const Value* r) { return !(*r)["checksum_fails"].is_null(); });
  return some;
}
double count(const Records& records) { return static_cast<double>(records.size()); }
std::string glob_of(const Value& record) { return glob_for(record["op"].text()); }

std::map<std::string, double> harm_by_product(const Records& trials) {
  const auto caught = [](const Records& some) { return count(where(harmful(some), "checksum_fails", "true")); };
  const double mean = (caught(trials) + 0.5) / (count(trials) + 1);
  std::map<std::string, double> harm;
  for (const auto& [glob, some] : group_by(trials, glob_of))
    harm[glob] = count(some) / count(trials) * (caught(some) + kPriorTrials * mean) / (count(some) + kPriorTrials);
  return harm;
}

/// Of the fresh harmful faults in products, how many each choice is expected to catch.
struct Score {
  double harmful = 0, proposed = 0, uniform = 0;
  /// Of each fault's difference between the two.
  double squares = 0;

  void add(double by_proposed, double by_uniform) {
    harmful += 1;
    proposed += by_proposed;
    uniform += by_uniform;
    squares += (by_proposed - by_uniform) * (by_proposed - by_uniform);
  }

  Value row(const std::string& name, size_t trials) const {
    const double gain = (proposed - uniform) / harmful;
    const double margin = 1.96 * std::sqrt(std::max(0.0, squares / harmful - gain * gain) / (harmful - 1));
    return Value::map({{"scenario", name},
                       {"trials", trials},
                       {"harmful", std::llround(harmful)},
                       {"proposed", proposed / harmful},
                       {"uniform", uniform / harmful},
                       {"gain", gain},
                       {"low", gain - margin},
                       {"high", gain + margin}});
  }
};

}  // namespace

Proposal propose(const std::map<std::string, double>& harm, const std::map<std::string, double>& costs, double budget) {
  std::vector<std::pair<double, std::string>> by_worth;
  by_worth.reserve(costs.size());
  for (const auto& [glob, cost] : costs) by_worth.emplace_back(harm.contains(glob) ? harm.at(glob) / cost : 0, glob);
  std::ranges::sort(by_worth, std::greater());
  // One rate holds for all, so the best few are taken until they fill the budget, and the rate makes them fit.
  Proposal proposal;
  for (const auto& [worth, glob] : by_worth) {
    if (proposal.cost >= budget) break;
    proposal.ops.push_back(glob);
    proposal.cost += costs.at(glob);
  }
  proposal.rate = std::min(1.0, budget / proposal.cost);
  proposal.cost *= proposal.rate;
  return proposal;
}

std::vector<Table> protection_tables(double budget, const Records& records) {
  Table proposals{"proposal", "What to checksum", "The products that catch most harm for their measured cost."};
  Table scores{"protection", "The proposal on fresh trials",
               "The share of visible silent faults in products that is caught, beside checksumming every product at "
               "the rate that costs the same. The gain has its 95% interval."};
  Score overall;
  for (const Value* measured : where(records, "experiment", "costs")) {
    const std::string& name = (*measured)["scenario"].text();
    const Records own = where(records, "scenario", name);
    std::map<std::string, double> costs;
    double whole = 0;
    for (const auto& [glob, cost] : (*measured)["costs"].members()) whole += costs[glob] = cost.real();
    const Proposal proposal = propose(harm_by_product(in_products(where(own, "experiment", "tensor"))), costs, budget);
    proposals.rows.push_back(Value::map({{"scenario", name},
                                         {"cost", proposal.cost},
                                         {"cost_of_all", whole},
                                         {"guard.abft.rate", proposal.rate},
                                         {"guard.abft.ops", Value::list_of(proposal.ops)}}));
    Score score;
    const Records fresh = where(own, "experiment", "fresh");
    for (const Value* fault : harmful(in_products(fresh))) {
      const double fails = (*fault)["checksum_fails"].boolean() ? 1 : 0;
      const double by_proposed = std::ranges::count(proposal.ops, glob_of(*fault)) > 0 ? fails * proposal.rate : 0;
      for (Score* sum : {&score, &overall}) sum->add(by_proposed, fails * proposal.cost / whole);
    }
    scores.rows.push_back(score.row(name, fresh.size()));
  }
  if (scores.rows.size() > 1) scores.rows.push_back(overall.row("all", where(records, "experiment", "fresh").size()));
  return {proposals, scores};
}

}  // namespace lockstep::campaign
