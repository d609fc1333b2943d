#include "triage/job/weigh.h"

namespace lockstep {
namespace {

constexpr size_t kMostWeighed = 4;
/// Steps with a finding, or failures in a replay, below which no device is convicted.
constexpr int64_t kLeastToConvict = 3;

/// Of an address such as forward/layers.1.mlp, or backward/layers.1.mlp.weight.
std::string module_at(const std::string& address, const std::string& tensor) {
  const auto owner = [](const std::string& parameter) { return parameter.substr(0, parameter.rfind('.')); };
  std::string name = address.substr(address.find('/') + 1);
  if (address.starts_with("forward/")) return name;
  if (address.starts_with("backward/")) return owner(name);
  return tensor.find('.') == std::string::npos ? "" : owner(tensor.substr(tensor.rfind(' ') + 1));
}

std::optional<Difference> difference_in(const Value& solution) {
  static const std::map<std::string, Type> kTypes = {{"torch.float32", Type::fp32}, {"torch.bfloat16", Type::bf16},
                                                     {"torch.float16", Type::fp16}, {"torch.float64", Type::fp64},
                                                     {"torch.int32", Type::int32},  {"torch.int64", Type::int64}};
  const auto type = kTypes.find(text_or_empty(solution["type"]));
  if (type == kTypes.end()) return std::nullopt;
  const std::string name = (solution["is_shard"].boolean() ? "this rank's shard of " : "") + solution["tensor"].text();
  std::optional<Difference> difference =
      difference_of(name, {nullptr, type->second, 0, 1, 1, 1}, solution["element"].integer(),
                    pack(solution["expected"].integer()), pack(solution["observed"].integer()));
  if (difference) difference->columns = std::max<int64_t>(1, solution["columns"].integer());
  return difference;
}

class Scales {
 public:
  Scales(Session& session, Hearing& hearing, JobWorkload& job, Group& group, Report& report)
      : session_(session),
        ledger_(*session.subject.ledger),
        hearing_(hearing),
        job_(job),
        group_(group),
        report_(report),
        budget_(session.budget.for_examining()) {}

  void run() {
    if (report_.verdict == Verdict::clean && session_.subject.request.repeats_when_clean)
      settle(report_.steps.back().last);
    for (size_t i = 0; i < report_.findings.size(); ++i) {
      // Settling may add findings.
      Finding finding = report_.findings[i];
      Diagnosis diagnosis;
      if (finding.seat && i < kMostWeighed) weigh(finding, diagnosis);
      report_.findings[i] = finding;
      report_.diagnoses.push_back(diagnosis);
    }
    std::vector<Finding> unsteady = report_.mismatches;
    std::erase_if(unsteady, [&](const Finding& f) { return !f.in_replay || is_convicted(f); });
    if (count_culprits(unsteady) > 1) {
      throw Unrepeatable{unsteady[0].step, unsteady[0].op,
                         fmt::format("{} devices each failed to repeat themselves now and then, one at {} in step {}: "
                                     "a rare race is likelier than so many faults",
                                     count_culprits(unsteady), unsteady[0].op, unsteady[0].step)};
    }
    report_.verdict = verdict_of(report_.findings, !report_.reasons.empty());
  }

 private:
  bool is_convicted(const Finding& mismatch) const {
    return std::ranges::any_of(report_.findings,
                               [&](const Finding& f) { return same_culprit(f, mismatch) && !f.is_suspect; });
  }

  Hearing::Settled settle(int64_t step, std::optional<int64_t> repeats = {}) {
    const std::vector<int64_t> snapshots = session_.subject.verified_checkpoints({{step, step - 1}}, group_);
    Hearing::Settled settled;
    try {
      // A job that is still running may have dropped it.
      if (snapshots.empty() || snapshots.front() >= step) throw Unreached{step};
      hearing_.restore(snapshots.front());
      settled = hearing_.settle(step, repeats.value_or(hearing_.full_repeats()), budget_);
    } catch (const Unreached& unreached) {
      report_.reasons.push_back(unreached.reason());
      return {};
    }
    if (!settled.truth) report_.reasons.push_back(fmt::format("step {}: {}", step, settled.doubt));
    for (const Finding& finding : settled.findings) add(finding);
    if (settled.truth && !repeats) {
      report_.repeats = std::min(settled.repeats, report_.repeats.value_or(settled.repeats));
      report_.race_ruled_out = rate_ruled_out(*report_.repeats, report_.confidence);
    }
    return settled;
  }

  void add(const Finding& mismatch) {
    report_.mismatches.push_back(mismatch);
    if (std::ranges::none_of(report_.findings, [&](const Finding& f) { return same_culprit(f, mismatch); }))
      report_.findings.push_back(mismatch);
  }

  void weigh(Finding& finding, Diagnosis& diagnosis) {
    session_.console.say("examining step {} on {}", finding.step, finding.seat->device.name);
    const Hearing::Settled settled = settle(finding.step);
    if (!settled.truth) return;
    const Account& truth = *settled.truth;
    if (!finding.in_replay && finding.microbatch) locate(finding, diagnosis, truth);
    const bool is_one_element = diagnosis.difference.has_value();
    const bool recurs = finding.microbatch && try_again(finding, diagnosis, settled);
    if (!recurs && !is_one_element && !finding.in_replay) require_a_control(finding);
    // No race changes one element of the stored weights.
    finding.is_suspect = !recurs && !(finding.site == Site::memory && is_one_element) &&
                         !gathers(finding, diagnosis, is_one_element, settled.repeats);
  }

  void locate(const Finding& finding, Diagnosis& diagnosis, const Account& truth) {
    const StepRecord then = ledger_.step(finding.step);
    const std::vector<Departure> all = truth.departures_of(then);
    const auto own = std::ranges::find(all, *finding.microbatch, &Departure::rank);
    if (own == all.end() || same_work(truth.record, then)) {
      throw Unrepeatable{finding.step, finding.op,
                         fmt::format("step {} differed from the record at {} in one replay, and not in a later one",
                                     finding.step, finding.op)};
    }
    const Account solved = job_.account(finding.step, truth.places, {.solves = *own});
    const Value& solution = solved.ranks[own->rank]["solution"];
    if (same_work(solved.record, truth.record)) diagnosis.difference = difference_in(solution);
    diagnosis.module = module_at(finding.op, text_or_empty(solution["tensor"]));
    diagnosis.located_by = finding.site == Site::compute ? "module digests" : "state digests";
  }

  /// Whether the suspect itself, if it is here, gets wrong bits so often that a race would also have shown elsewhere.
  bool try_again(Finding& finding, Diagnosis& diagnosis, const Hearing::Settled& settled) {
    const Account& truth = *settled.truth;
    const auto rank = narrow<int>(*finding.microbatch);
    const auto suspect = std::ranges::find_if(job_.devices(), [&](const Seat& seat) {
      return same_device(seat.device, finding.seat->device) && seat.rank != truth.places[rank].rank &&
             seat.rank != settled.second[rank].rank;
    });
    if (suspect == job_.devices().end()) return false;
    Assignment places = truth.places;
    for (Task& task : places) task.rank = task.rank == suspect->rank ? places[rank].rank : task.rank;
    places[rank].rank = suspect->rank;
    int64_t tried = 0, wrong = 0;
    // That all the failures of a race would fall among the suspect's tries.
    const auto chance = [&] {
      double all = 1;
      for (int64_t i = 0; i < wrong; ++i)
        all *= static_cast<double>(tried - i) / static_cast<double>(tried + settled.repeats - i);
      return all;
    };
    const auto is_proven = [&] { return wrong >= kLeastToConvict && chance() <= 1 - report_.confidence; };
    while (!is_proven() && tried < std::max(settled.repeats / 2, 2 * kLeastToConvict) && !budget_.is_spent(group_)) {
      const Account again = job_.account(finding.step, places);
      ++tried;
      if (same_work(again.record, truth.record)) continue;
      const std::vector<Departure> all = truth.departures_of(again.record);
      if (all.size() != 1 || all[0].rank != rank) {
        report_.reasons.push_back(
            fmt::format("step {}: other devices failed too while the suspect was tried", finding.step));
        return false;
      }
      check_same_path(truth, again, all[0], suspect->device);
      ++wrong;
    }
    if (wrong == 0) return false;
    diagnosis.rate = rate_of(wrong, tried, report_.confidence);
    diagnosis.recurrence = wrong == tried ? "steady" : "intermittent";
    if (diagnosis.module.empty()) diagnosis.module = module_at(finding.op, "");
    if (!is_proven()) return false;
    trace(finding, diagnosis, truth, places, 4 * tried / wrong);
    return true;
  }

  /// Tracing can change bits, so it comes last, and counts only if the witnesses keep theirs under it.
  void trace(Finding& finding, Diagnosis& diagnosis, const Account& truth, const Assignment& places, int64_t tries) {
    const auto rank = narrow<int>(*finding.microbatch);
    const Account right = job_.account(finding.step, truth.places, {.traces = true});
    for (int64_t i = 0; i < tries && same_work(right.record, truth.record); ++i) {
      const Account again = job_.account(finding.step, places, {.traces = true});
      if (same_work(again.record, truth.record)) continue;
      if (const std::string op = first_differing_op(right, again, rank); !op.empty()) {
        finding.op = op;
        diagnosis.located_by = "recurrence";
      }
      break;
    }
    job_.restart();
  }

  /// A replay that has matched nothing may be of other software.
  void require_a_control(const Finding& finding) const {
    int64_t steps = 0;
    for (const StepRange& range : report_.whole) steps += range.last - range.first + 1;
    if (steps * job_.microbatches() > std::ranges::count(report_.mismatches, false, &Finding::in_replay)) return;
    throw SharedError(Exit::inconclusive,
                      fmt::format("no step was replayed as it was recorded; step {} first differs at {}. The script or "
                                  "its libraries may have changed, or it has state that attach was not told of",
                                  finding.step, finding.op));
  }

  /// Whether findings at several steps are all this device's, and a race that frequent would have shown elsewhere.
  bool gathers(const Finding& finding, Diagnosis& diagnosis, bool is_one_element, int64_t repeats) {
    const auto is_anothers = [&](const Finding& f) { return f.seat && !same_culprit(f, finding); };
    std::set<int64_t> steps;
    for (const Finding& f : report_.mismatches) {
      if (same_culprit(f, finding)) steps.insert(f.step);
    }
    const int64_t wrong = std::ssize(steps);
    if (wrong < kLeastToConvict || std::ranges::any_of(report_.mismatches, is_anothers)) return false;
    if ((job_.has_other_script() || job_.microbatches() == 1) && !is_one_element) {
      report_.reasons.emplace_back(job_.has_other_script()
                                       ? "the script has been edited since, which could explain the findings too"
                                       : "with one rank, state that attach was not told of would look the same");
      return false;
    }
    int64_t tried = 0;
    for (const StepRange& range : report_.whole)
      tried += std::max<int64_t>(range.last - std::max(range.first, *steps.begin()) + 1, 0);
    const Rate rate = rate_of(wrong, std::max(wrong, tried), report_.confidence);
    diagnosis.rate = rate;
    diagnosis.recurrence = rate.wrong == rate.tried ? "steady" : "intermittent";
    const int64_t ranks = job_.microbatches();
    const int64_t lacking = tries_needed(rate.low, report_.confidence) - repeats * ranks - tried * (ranks - 1);
    if (lacking <= 0) return true;
    const Hearing::Settled more = settle(finding.step, divide_up(lacking, ranks));
    return more.truth && more.findings.empty() && more.repeats * ranks >= lacking;
  }

  Session& session_;
  const Ledger& ledger_;
  Hearing& hearing_;
  JobWorkload& job_;
  Group& group_;
  Report& report_;
  Budget budget_;
};

}  // namespace

void weigh(Session& session, Hearing& hearing, JobWorkload& job, Group& group, Report& report) {
  Scales(session, hearing, job, group, report).run();
}

}  // namespace lockstep
