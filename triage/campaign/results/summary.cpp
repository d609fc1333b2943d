#include "triage/campaign/results/summary.h"

#include <algorithm>
#include <cmath>

#include "triage/campaign/results/protection.h"

namespace lockstep::campaign {
namespace {

using Tables = std::vector<Table>;

std::optional<double> median(const Records& records, const std::function<const Value&(const Value&)>& number) {
  std::vector<double> values;
  for (const Value* record : records) {
    if (!number(*record).is_null()) values.push_back(std::abs(number(*record).real()));
  }
  std::ranges::sort(values);
  return values.empty() ? std::nullopt : std::optional(values[values.size() / 2]);
}

void add_tensor_tables(const Records& trials, Tables& tables) {
  if (trials.empty()) return;
  tables.push_back({"model_vulnerability",
                    "Model vulnerability factor",
                    "The share of faults in a tensor that gave a visible failure, with its 95% interval. A fault is "
                    "drawn evenly among the targets, then among a target's tensors.",
                    {outcome_row("faults", "in tensors", trials)}});
  for (const std::string field :
       {"target", "task", "model", "family", "parameters", "precision", "dataset", "kind", "layer"}) {
    const auto groups = group_by(trials, field);
    tables.push_back(breakdown(
        {"by_" + field, "By " + (field == "kind" ? "kind of op" : field), "", {}, groups.size() < 2}, field, groups));
  }
  tables.push_back(
      breakdown({"by_op", "By op", "Of the faults in activations and gradients.", {}, true}, "op",
                group_by(trials, [](const Value& r) { return r["tensor"].is_null() ? text_of(r["op"]) : ""; })));
  tables.push_back(
      breakdown({"by_bit", "By bit", "Of the stored type, 0 the lowest.", {}, true}, "bit",
                group_by(trials, [](const Value& r) { return text_of(r["type"]) + " " + text_of(r["bit"]); })));
  tables.push_back(breakdown({"parameter_vulnerability",
                              "Parameter vulnerability factor",
                              "The same for a fault in each weight tensor.",
                              {},
                              true},
                             "tensor", group_by(where(trials, "target", "weights"), [](const Value& r) {
                               return text_of(r["model"]) + "/" + text_of(r["tensor"]);
                             })));
  Table& sizes = tables.emplace_back(Table{"silent_sizes", "Size of silent corruption", "Medians."});
  for (const auto& [kind, some] : group_by(where(trials, "outcome", "silent"), [](const Value& r) {
         return text_of(r["task"]) + (r["visible"].boolean() ? ", visible" : ", not visible");
       })) {
    Value& row = sizes.rows.emplace_back(Value::map({{"task", kind}, {"trials", some.size()}}));
    for (const char* size : {"changed_bits", "changed_tokens", "loss_change", "update_error"})
      row.set(size, median(some, [&](const Value& r) -> const Value& { return r[size]; }));
  }
}

/// Each class has the rate of its own few trials, or else of its group's, or else of all.
double cheap_estimate(const Value& classes, const Records& samples) {
  double weighted = 0;
  double total = 0;
  for (const Value& entry : classes.items()) {
    auto measured = group_by(where(samples, "instruction", entry["name"].text()), "instruction");
    if (measured.empty()) measured = group_by(where(samples, "group", entry["group"].text()), "instruction");
    if (measured.empty()) measured = group_by(samples, "instruction");
    for (const auto& [name, some] : measured) {
      weighted += entry["count"].real() * static_cast<double>(where(some, "visible", "true").size()) /
                  static_cast<double>(some.size() * measured.size());
    }
    total += entry["count"].real();
  }
  return weighted / total;
}

Table estimate_table(const Records& records) {
  Table table{"cheap_estimate", "The cheap estimate",
              "The vulnerabilities of the commonest classes, from a few trials of their own, weighted by the classes' "
              "shares of the executed instructions. Other classes take their group's mean."};
  const Records samples = where(records, "experiment", "sample");
  const Records trials = where(records, "experiment", "instruction");
  const auto add_row = [&](const std::string& name, double estimate, const Records& cheap, const Records& full) {
    const Rate rate = visible_rate(full);
    table.rows.push_back(Value::map({{"scenario", name},
                                     {"class_trials", cheap.size()},
                                     {"estimate", estimate},
                                     {"trials", full.size()},
                                     {"factor", rate.value()},
                                     {"low", rate.low},
                                     {"high", rate.high},
                                     {"error", estimate / rate.value() - 1}}));
  };
  double overall = 0;
  for (const Value* census : samples.empty() ? Records() : where(records, "experiment", "census")) {
    const std::string& name = (*census)["scenario"].text();
    const Records cheap = where(samples, "scenario", name);
    const Records full = where(trials, "scenario", name);
    const double estimate = cheap_estimate((*census)["classes"], cheap);
    add_row(name, estimate, cheap, full);
    overall += estimate * static_cast<double>(full.size()) / static_cast<double>(trials.size());
  }
  if (table.rows.size() > 1) add_row("all", overall, samples, trials);
  return table;
}

void add_instruction_tables(const Records& records, Tables& tables) {
  const Records trials = where(records, "experiment", "instruction");
  if (trials.empty()) return;
  tables.push_back({"instruction_vulnerability",
                    "Instruction-level vulnerability",
                    "Drawn evenly among the executed instructions that write a register other than the flags, so a "
                    "class counts by how often it runs, and not by its time.",
                    {outcome_row("faults", "in registers", trials)}});
  for (const auto& [field, title, is_detail] : {std::tuple{"group", "group", false},
                                                {"holds", "what the register held", false},
                                                {"instruction", "class", true},
                                                {"kind", "kind of op", true},
                                                {"scenario", "scenario", true}}) {
    tables.push_back(
        breakdown({std::string("instruction_by_") + field, std::string("Instructions by ") + title, "", {}, is_detail},
                  field, group_by(trials, field)));
  }
  Table causes{"causes", "What was unrecoverable", ""};
  for (const auto& [cause, some] : group_by(trials, "cause"))
    causes.rows.push_back(Value::map({{"cause", cause}, {"trials", some.size()}}));
  Table crashes{"crashes_by_bit", "Bad addresses by bit", "Of faults in the scalar integer registers."};
  for (const auto& [bits, some] : group_by(where(trials, "group", "scalar integer"), [](const Value& r) {
         return fmt::format("{} to {}", r["bit"].integer() / 8 * 8, r["bit"].integer() / 8 * 8 + 7);
       })) {
    const Rate rate = rate_of(std::ssize(where(some, "cause", "bad address")), std::ssize(some), kConfidence);
    crashes.rows.push_back(Value::map({{"bits", bits},
                                       {"trials", rate.tried},
                                       {"crashes", rate.wrong},
                                       {"share", rate.value()},
                                       {"low", rate.low},
                                       {"high", rate.high}}));
  }
  tables.insert(tables.end(), {causes, crashes, estimate_table(records)});
}

Table task_table(const Records& records) {
  Table table{"task_scores", "By the task's own measure",
              "Accuracy for choose, and exact match for answer, over the trials' items. The interval is of the share "
              "with faults."};
  const auto key = [](const Value& r) {
    return r["was_right"].is_null() ? "" : text_of(r["experiment"]) + ":" + text_of(r["scenario"]);
  };
  for (const auto& [name, some] : group_by(records, key)) {
    const auto share = [&all = some](const Records& part) {
      return rate_of(std::ssize(part), std::ssize(all), kConfidence);
    };
    const Rate right = share(where(some, "is_right", "true"));
    table.rows.push_back(Value::map({{"scenario", name},
                                     {"trials", some.size()},
                                     {"fault_free", share(where(some, "was_right", "true")).value()},
                                     {"with_faults", right.value()},
                                     {"low", right.low},
                                     {"high", right.high},
                                     {"changed", share(where(some, "visible", "true")).value()}}));
  }
  return table;
}

void add_gpu_tables(const Records& trials, Tables& tables) {
  const auto add = [&](Table table, const std::string& heading, const std::function<std::string(const Value&)>& key) {
    for (const auto& [name, some] : group_by(trials, key)) {
      const auto share = [&all = some](size_t count) {
        return static_cast<double>(count) / static_cast<double>(all.size());
      };
      const size_t masked = where(some, "outcome", "masked").size(), crashed = where(some, "crashed", "true").size();
      const Rate visible = visible_rate(some);
      Value& row = table.rows.emplace_back(Value::map({{heading, name},
                                                       {"trials", some.size()},
                                                       {"masked_share", share(masked)},
                                                       {"corrupted_share", share(some.size() - masked - crashed)},
                                                       {"crashed_share", share(crashed)},
                                                       {"factor", visible.value()},
                                                       {"low", visible.low},
                                                       {"high", visible.high}}));
      if (heading == "class")
        row.set("executed", median(some, [](const Value& r) -> const Value& { return r["class_share"]; }));
    }
    tables.push_back(std::move(table));
  };
  add({"gpu_by_class", "GPU instructions by class",
       "Classes are drawn evenly, and `executed` is each one's share of the executions. The factor counts the visible "
       "outcomes, crashes included."},
      "class", [](const Value& r) { return text_of(r["class"]); });
  add({"gpu_by_bit", "GPU instructions by class and bit", "Of the register, 0 the lowest.", {}, true}, "bits",
      [](const Value& r) {
        const int64_t first = r["bit"].integer() / 8 * 8;
        return text_of(r["class"]) +
               (r["register_bits"].integer() == 1 ? "" : fmt::format(" {} to {}", first, first + 7));
      });
  add({"gpu_by_instruction", "GPU instructions by opcode", "", {}, true}, "instruction",
      [](const Value& r) { return text_of(r["instruction"]); });
  add({"gpu_by_op", "GPU instructions by op", "", {}, true}, "op", [](const Value& r) { return text_of(r["op"]); });
}

Table long_term_table(const Settings& settings, const Records& trials) {
  Table table{"long_term", fmt::format("After {} steps", settings.long_term.steps),
              "No guard repairs anything, but a step that is out of range is skipped. A run has diverged if its last "
              "losses are 10% above the fault-free ones, or all its last steps are skipped. Distances are medians."};
  const auto key = [](const Value& r) {
    return fmt::format("{} {}, {}", text_of(r["precision"]), text_of(r["target"]),
                       text_of(r["outcome"]) == "unrecoverable" ? "out of range" : "undetected");
  };
  for (const auto& [name, some] : group_by(trials, key)) {
    Value& row = table.rows.emplace_back(Value::map({{"faults", name}, {"trials", some.size()}}));
    for (const std::string manner : {"clipped", "unclipped"}) {
      row.set("diverged_" + manner,
              std::ranges::count_if(some, [&](const Value* r) { return (*r)[manner]["diverged"].boolean(); }));
      row.set("distance_" + manner,
              median(some, [&](const Value& r) -> const Value& { return r[manner]["distance"]; }));
    }
  }
  return table;
}

Table coverage_table(const Records& trials) {
  Table table{"coverage", "What the guards caught",
              "Each fault struck one of three devices in a short run, which was then triaged. Delays are in steps."};
  for (const auto& [name, some] :
       group_by(trials, [](const Value& r) { return text_of(r["target"]) + ": " + text_of(r["guard"]); })) {
    const auto count = [&own = some](const char* verdict) { return std::ssize(where(own, "triage", verdict)); };
    const int64_t right = count("right device") + count("rightly clean");
    const auto delays = group_by(some, "delay");
    table.rows.push_back(
        Value::map({{"guard", name},
                    {"trials", some.size()},
                    {"median_delay", median(some, [](const Value& r) -> const Value& { return r["delay"]; })},
                    {"longest_delay", delays.empty() ? Value() : (*delays.back().second.front())["delay"]},
                    {"triage_right", right},
                    {"wrong_device", count("wrong device")},
                    {"wrongly_clean", count("wrongly clean")},
                    {"open", std::ssize(some) - right - count("wrong device") - count("wrongly clean")}}));
  }
  return table;
}

}  // namespace

std::vector<Table> summarize(const Settings& settings, const Records& records) {
  Tables tables;
  add_tensor_tables(where(records, "experiment", "tensor"), tables);
  add_instruction_tables(records, tables);
  add_gpu_tables(where(records, "experiment", "gpu"), tables);
  tables.push_back(task_table(records));
  tables.push_back(long_term_table(settings, where(records, "experiment", "long_term")));
  tables.push_back(coverage_table(where(records, "experiment", "coverage")));
  for (Table& table : protection_tables(settings.protection.budget, records)) tables.push_back(std::move(table));
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  return tables;
}

}  // namespace lockstep::campaign
