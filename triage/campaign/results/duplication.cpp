#include "triage/campaign/results/duplication.h"

#include <algorithm>

#include "kernels/support/hash.h"
#include "kernels/support/text.h"
#include "trainer/inference/pass_guards.h"

namespace lockstep::campaign {
namespace {

/// One op in every layer, with the parameters that it reads.
struct Candidate {
  double cost = 0;
  std::vector<std::string> globs;

  bool covers(const Value& trial) const {
    const std::string name = text_of(trial[text_of(trial["target"]) == "weights" ? "tensor" : "op"]);
    return std::ranges::any_of(globs, [&](const std::string& glob) { return matches_glob(glob, name); });
  }
};

std::vector<Candidate> candidates_of(const Architecture& model) {
  Buffers buffers;
  const Layout layout(model);
  const Tensor token = buffers.add(Type::int32, 1, 1);
  const ModelInputs inputs{
      buffers.add(Type::fp32, 1, layout.size()), token, token, {}, buffers.add(Type::fp32, 1, model.head_size)};
  const OpList list = scoring_ops(model, inputs, buffers.add(Type::fp32, 1, 1));
  std::map<std::string, Candidate> by_glob;
  double whole = 0;
  for (const Op& op : list.ops) {
    if (std::holds_alternative<CrossEntropy>(op.kind)) continue;
    const auto [entry, is_new] =
        by_glob.try_emplace(op.address.in_any_layer(), Candidate{0, {op.address.in_any_layer()}});
    entry->second.cost += work_of(op);
    whole += work_of(op);
    for (const Parameter& p : layout.parameters()) {
      // A copy of a tied embedding would have the head computed twice, so it goes with the head.
      if (is_new && reads(op, p.in(inputs.weights)) &&
          !(model.tied && p.role == "tokens" && op.address.place() == "embed"))
        entry->second.globs.push_back(op.address.is_in_a_layer() ? "layer.*." + p.role : p.name());
    }
  }
  std::vector<Candidate> candidates;
  candidates.reserve(by_glob.size());
  for (const auto& [glob, candidate] : by_glob) candidates.push_back({candidate.cost / whole, candidate.globs});
  return candidates;
}

int64_t covered(const Candidate& candidate, const Records& trials) {
  return std::ranges::count_if(trials, [&](const Value* trial) { return candidate.covers(*trial); });
}

void add_coverage(Value& row, const Candidate& chosen, const Records& unseen) {
  const Rate rate = rate_of(covered(chosen, unseen), std::ssize(unseen), kConfidence);
  merge(row, Value::map({{"cost", chosen.cost},
                         {"faults", rate.tried},
                         {"share", unseen.empty() ? Value() : Value(rate.value())},
                         {"low", rate.low},
                         {"high", rate.high}}));
}

}  // namespace

std::vector<Table> duplication_tables(double budget, const std::vector<Scenario>& scenarios, const Records& records) {
  Table proposals{"duplication", "What to duplicate in inference",
                  "Chosen on half of the trials. The share is of the other half's visible, silent faults that struck a "
                  "chosen op or parameter. The cost is an estimate, from the arithmetic."};
  Table curve{"duplication_curve",
              "What each further op would cover",
              "In the order of harm for cost, with no budget.",
              {},
              true};
  for (const Scenario& scenario : scenarios) {
    const auto is_its = [&](const Value& row) {
      return row["model"].text() == scenario.model &&
             row["precision"].text() == lockstep::name_of(scenario.config.train.precision);
    };
    if (scenario.work == Work::train || std::ranges::any_of(proposals.rows, is_its)) continue;
    std::array<Records, 2> halves;
    int64_t trials = 0;
    for (const Value* trial : where(records, "experiment", "tensor")) {
      if (!is_its(*trial) || text_of((*trial)["task"]) == "train") continue;
      ++trials;
      if (text_of((*trial)["outcome"]) == "silent" && (*trial)["visible"].boolean())
        halves[hash_bytes(pack((*trial)["trial"].text())) % 2].push_back(trial);
    }
    if (trials == 0) continue;
    std::vector<Candidate> candidates = candidates_of(scenario.config.model);
    std::erase_if(candidates, [&](const Candidate& c) { return covered(c, halves[0]) == 0; });
    std::ranges::stable_sort(candidates, std::greater(),
                             [&](const Candidate& c) { return static_cast<double>(covered(c, halves[0])) / c.cost; });
    const Value name =
        Value::map({{"model", scenario.model}, {"precision", lockstep::name_of(scenario.config.train.precision)}});
    Candidate chosen, all;
    for (const Candidate& candidate : candidates) {
      for (Candidate* some : {&chosen, &all}) {
        if (some == &chosen && chosen.cost + candidate.cost > budget) continue;
        some->cost += candidate.cost;
        some->globs.insert(some->globs.end(), candidate.globs.begin(), candidate.globs.end());
      }
      curve.rows.emplace_back(name).set("op", candidate.globs.front());
      add_coverage(curve.rows.back(), all, halves[1]);
    }
    Value& row = proposals.rows.emplace_back(name);
    row.set("parameters", scenario.start->state.parameters());
    add_coverage(row, chosen, halves[1]);
    row.set("guard.protect", Value::list_of(chosen.globs));
  }
  return {proposals, curve};
}

}  // namespace lockstep::campaign
