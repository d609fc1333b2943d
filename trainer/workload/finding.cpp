#include "trainer/workload/finding.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "kernels/support/text.h"

#include "kernels/support/format.h"

namespace lockstep {

std::string_view name_of(Site site) {
  static constexpr std::array kNames = {"compute", "transport", "update", "memory"};
  return kNames.at(static_cast<size_t>(site));
}

std::string_view name_of(Guard guard) {
  static constexpr std::array kNames = {
      "memory",    "sender", "link", "receiver",    "update",     "range", "shadow",     "replay", "probe", "telemetry",
      "duplicate", "abft",   "norm", "wasserstein", "loss_spike", "stall", "divergence", "timing", "logs"};
  return kNames.at(static_cast<size_t>(guard));
}

void Finding::add_witness(const std::string& name) {
  constexpr size_t kMostWitnesses = 8;
  if (witnesses.size() < kMostWitnesses && std::ranges::find(witnesses, name) == witnesses.end())
    witnesses.push_back(name);
}

bool same_culprit(const Finding& a, const Finding& b) {
  return a.seat && b.seat ? same_device(a.seat->device, b.seat->device)
                          : !a.seat && !b.seat && a.site == b.site && a.ends == b.ends;
}

std::vector<Finding> by_culprit(std::vector<Finding> findings) {
  std::ranges::stable_sort(findings, {},
                           [](const Finding& f) { return std::tuple(f.in_replay, f.step, f.microbatch); });
  std::vector<Finding> culprits;
  std::vector<int64_t> latest;
  for (const Finding& finding : findings) {
    const size_t known =
        std::ranges::find_if(culprits, [&](const Finding& f) { return same_culprit(f, finding); }) - culprits.begin();
    if (known == culprits.size()) {
      culprits.push_back(finding);
      latest.push_back(finding.step);
    } else if (std::exchange(latest[known], finding.step) != finding.step) {
      culprits[known].occurrences += finding.occurrences;
    }
  }
  std::ranges::stable_sort(culprits, {}, &Finding::step);
  return culprits;
}

int64_t count_culprits(const std::vector<Finding>& findings) {
  return std::ranges::count_if(by_culprit(findings), [](const Finding& f) { return f.seat.has_value(); });
}

Value to_value(const Finding& finding) {
  const std::optional<Seat>& seat = finding.seat;
  return Value::map(
      {{"device", seat ? Value(seat->device.name) : Value()},
       {"hardware", seat && !seat->device.hardware.empty() ? Value(seat->device.hardware) : Value()},
       {"pci_address", seat && !seat->device.pci_address.empty() ? Value(seat->device.pci_address) : Value()},
       {"rank", seat && seat->rank >= 0 ? Value(seat->rank) : Value()},
       {"step", finding.step >= 0 ? Value(finding.step) : Value()},
       {"microbatch", finding.microbatch},
       {"request", finding.request.empty() ? Value() : parse_json(finding.request, "a request's id")},
       {"site", name_of(finding.site)},
       {"op", null_if_empty(finding.op)},
       {"guard", name_of(finding.guard)},
       {"witnesses", Value::list_of(finding.witnesses)},
       {"ends", Value::list_of(finding.ends)},
       {"lone_witness", finding.lone_witness},
       {"suspect", finding.is_suspect},
       {"in_replay", finding.in_replay},
       {"occurrences", finding.occurrences},
       {"evidence", finding.evidence}});
}

std::string report_line(std::string_view label, std::string_view text) {
  return fmt::format("  {:<14}{}\n", label, text);
}

std::string describe(const Finding& finding) {
  const std::string culprit = finding.seat
                                  ? fmt::format("{}, rank {}", describe(finding.seat->device), finding.seat->rank)
                                  : "no single device can be blamed";
  std::string where = fmt::format("step {}", finding.step);
  if (!finding.request.empty()) {
    where += ", request " + finding.request;
  } else if (finding.microbatch) {
    where += fmt::format(", microbatch {}", *finding.microbatch);
  }
  where += fmt::format(", {}", name_of(finding.site));
  if (!finding.op.empty()) where += " at " + finding.op;
  if (finding.in_replay) where += ", while replaying";
  if (finding.occurrences > 1) where += fmt::format("; again at {}", counted(finding.occurrences - 1, "more step"));
  return (finding.is_suspect ? "SUSPECT  " : "HARDWARE FAULT  ") + culprit + "\n" + report_line("first wrong", where) +
         report_line("evidence", finding.evidence);
}

}  // namespace lockstep
