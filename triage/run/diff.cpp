#include "triage/run/diff.h"

#include <algorithm>

#include "trainer/config/config.h"
#include "trainer/workload/finding.h"
#include "triage/report/report.h"

namespace lockstep {
namespace {

bool same_step(const Ledger& a, const Ledger& b, int64_t step) {
  return next_chain(0, a.step(step)) == next_chain(0, b.step(step));
}

std::optional<int64_t> first_differing_step(const Ledger& a, const Ledger& b, StepRange range) {
  if (a.state_at(range.first) != b.state_at(range.first)) return range.first;
  if (a.chain_at(range.first) != b.chain_at(range.first)) {
    // One run branched off the other, so their chains have different roots and each step must be compared.
    for (int64_t step = range.first + 1; step <= range.last; ++step) {
      if (!same_step(a, b, step)) return step;
    }
    return std::nullopt;
  }
  if (a.chain_at(range.last) == b.chain_at(range.last)) return std::nullopt;
  while (range.last - range.first > 1) {
    const int64_t middle = range.first + (range.last - range.first) / 2;
    (a.chain_at(middle) == b.chain_at(middle) ? range.first : range.last) = middle;
  }
  return range.last;
}

void look_inside(const Ledger& a, const Ledger& b, int64_t step, Divergence& difference) {
  const StepRecord first = a.step(step);
  const StepRecord second = b.step(step);
  const auto same = [](const Execution& x, const Execution& y) {
    return fingerprint(x.result) == fingerprint(y.result);
  };
  auto [x, y] = std::ranges::mismatch(first.microbatches, second.microbatches, same);
  // In a job a fault reaches every rank within its step, and the others only after their own gradients.
  const auto same_own = [](const Execution& p, const Execution& q) {
    return p.result.tokens == q.result.tokens && p.result.digest == q.result.digest;
  };
  if (a.launch_of(step).is_job()) {
    const auto own = std::ranges::mismatch(first.microbatches, second.microbatches, same_own);
    std::tie(x, y) = std::pair(own.in1, own.in2);
  }
  if (x == first.microbatches.end() || y == second.microbatches.end()) {
    difference.what = first.microbatches.size() == second.microbatches.size()
                          ? a.launch_of(step).is_job()
                                ? "a module's output, the sum or the update; every rank's gradient is the same"
                                : "the sum or the update; every microbatch is the same"
                          : "the number of microbatches";
    return;
  }
  difference.microbatch = x->microbatch;
  difference.devices = {a.launch_of(step).seat(x->rank).device.name, b.launch_of(step).seat(y->rank).device.name};
  difference.what = x->result.tokens != y->result.tokens               ? "its tokens"
                    : x->result.out_of_range != y->result.out_of_range ? "it is out of range in one run"
                    : x->result.loss != y->result.loss                 ? "its loss and gradient"
                                                                       : "its gradient";
  const std::vector<std::string>& names = a.origin().tensors;
  if (x->result.tensors.size() != names.size() || y->result.tensors.size() != names.size()) return;
  for (size_t i = 0; i < names.size(); ++i) {
    if (x->result.tensors[i] != y->result.tensors[i]) difference.tensors.push_back(names[i]);
  }
}

}  // namespace

Divergence diff_runs(const RunFolder& first, const RunFolder& second) {
  const Ledger a(first.ledger());
  const Ledger b(second.ledger());
  a.require_whole();
  b.require_whole();
  for (const auto& [ledger, folder] : {std::pair{&a, &first}, {&b, &second}}) {
    if (ledger->launches().back().is_inference())
      refuse("{}: is of inference, whose steps depend on when requests came; compare the answers",
             folder->root().string());
  }
  Divergence difference;
  difference.last_steps = {a.last_step(), b.last_step()};
  difference.compared = {std::max(a.origin().step, b.origin().step), std::min(a.last_step(), b.last_step())};
  if (difference.compared.last < difference.compared.first) {
    fail(Exit::inconclusive, "{} and {} have no step in common", first.root().string(), second.root().string());
  }
  if (a.launches().back().is_job() != b.launches().back().is_job())
    refuse("only one of {} and {} is of a PyTorch job", first.root().string(), second.root().string());
  if (!a.launches().back().is_job())
    difference.recipe = recipe_differences(from_setup(a.launches().back().setup, first.ledger()),
                                           from_setup(b.launches().back().setup, second.ledger()));
  difference.step = first_differing_step(a, b, difference.compared);
  if (difference.step == difference.compared.first) difference.what = "the first state that both have";
  if (difference.step > difference.compared.first) look_inside(a, b, *difference.step, difference);
  return difference;
}

Value to_value(const Divergence& difference) {
  return Value::map({{"first_difference", difference.step},
                     {"microbatch", difference.microbatch},
                     {"tensor", difference.tensors.empty() ? Value() : Value(difference.tensors.front())},
                     {"tensors", Value::list_of(difference.tensors)},
                     {"devices", Value::list_of(difference.devices)},
                     {"steps", to_value(std::vector{difference.compared})},
                     {"last_steps", Value::list_of(difference.last_steps)},
                     {"recipe", Value::list_of(difference.recipe)}});
}

std::string describe(const Divergence& difference) {
  std::string text = fmt::format("SAME  through step {}\n", difference.compared.last);
  if (difference.step) {
    text = fmt::format("DIFFERENT  from step {}{}\n", *difference.step,
                       difference.microbatch ? fmt::format(", microbatch {}", *difference.microbatch) : "") +
           report_line("what", difference.what);
  }
  if (!difference.devices.empty()) text += report_line("computed by", join(difference.devices, ", and by "));
  if (const auto& tensors = difference.tensors; !tensors.empty()) {
    text += report_line("tensors",
                        tensors.front() + (tensors.size() > 1 ? fmt::format(" and {} more", tensors.size() - 1) : ""));
  }
  if (!difference.recipe.empty()) text += report_line("recipes", join(difference.recipe, ", "));
  if (const auto [a, b] = difference.last_steps; a != b)
    text += report_line("lengths", fmt::format("the runs end at steps {} and {}", a, b));
  return text;
}

}  // namespace lockstep
