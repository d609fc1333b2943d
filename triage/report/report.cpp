#include "triage/report/report.h"

#include <algorithm>

#include "checkpoint/run/commands.h"

namespace lockstep {
namespace {

std::string percent(double share) { return fmt::format("{:.3g}%", 100 * share); }

std::string describe(const Diagnosis& diagnosis, const Finding& finding, double confidence) {
  std::string text;
  if (!diagnosis.module.empty()) text += report_line("module", diagnosis.module);
  if (diagnosis.difference) text += report_line("bits", describe(*diagnosis.difference));
  if (const auto& ops = diagnosis.candidates; !ops.empty()) {
    text += report_line("likely op",
                        ops.size() <= 3 ? join(ops, " or ")
                                        : fmt::format("one of {}, from {} to {}", ops.size(), ops.front(), ops.back()));
  }
  if (!diagnosis.located_by.empty() && diagnosis.located_by != "check")
    text += report_line("located by", diagnosis.located_by == "recurrence" ? "making the fault recur"
                                                                           : "the ledger's " + diagnosis.located_by);
  if (const auto& rate = diagnosis.rate) {
    text += report_line("how often",
                        fmt::format("{}{} of {} since it began; {} to {}, with {} confidence",
                                    diagnosis.recurrence.empty() ? "" : diagnosis.recurrence + ": ", rate->wrong,
                                    finding.site == Site::compute ? counted(rate->tried, "microbatch", "microbatches")
                                                                  : counted(rate->tried, "step"),
                                    percent(rate->low), percent(rate->high), percent(confidence)));
  }
  return text;
}

Value to_value(const Finding& finding, const Diagnosis& d) {
  const auto drift = [](const Drift& p) {
    return Value::map(
        {{"step", p.step}, {"distance", p.distance}, {"changed", p.changed}, {"from_checkpoint", p.from_checkpoint}});
  };
  Value value = to_value(finding);
  value.set("module", null_if_empty(d.module));
  value.set("element", d.difference ? Value(d.difference->elements.front().index) : Value());
  value.set("bit", d.difference ? Value(d.difference->bit()) : Value());
  value.set("difference", d.difference ? to_value(*d.difference) : Value());
  value.set("located_by", null_if_empty(d.located_by));
  value.set("candidates", Value::list_of(d.candidates));
  value.set("recurrence", null_if_empty(d.recurrence));
  value.set("rate", !d.rate ? Value()
                            : Value::map({{"value", d.rate->value()},
                                          {"low", d.rate->low},
                                          {"high", d.rate->high},
                                          {"wrong", d.rate->wrong},
                                          {"tried", d.rate->tried},
                                          {"of", finding.site == Site::compute ? "microbatches" : "steps"}}));
  value.set("drift", Value::list_of(d.drift, drift));
  return value;
}

std::string headline(const Report& report) {
  switch (report.verdict) {
    case Verdict::clean:
      return fmt::format("CLEAN  {}{} replayed to the same bits\n",
                         report.rank ? fmt::format("rank {}'s share of ", *report.rank) : "", describe(report.steps));
    case Verdict::reproducible:
      return fmt::format("REPRODUCIBLE  step {}, microbatch {} is out of range wherever it is computed\n",
                         report.anomaly->step, report.anomaly->microbatch) +
             report_line("began from", report.anomaly->from_verified_state
                                           ? "a verified state, so the cause is the model, the data or the software"
                                           : "a state that is not verified: an earlier fault may have led to it");
    case Verdict::inconclusive: return "INCONCLUSIVE  the evidence neither convicts nor clears\n";
    case Verdict::incomparable: return "INCOMPARABLE  the run cannot be replayed here as it was computed\n";
    case Verdict::damaged: return "DAMAGED  a stored file fails its checks, so nothing was blamed\n";
    case Verdict::unrepeatable: return "UNREPEATABLE  the job does not repeat itself, so no device can be judged\n";
    case Verdict::suspect:
    case Verdict::hardware: break;
  }
  std::string text;
  for (size_t i = 0; i < report.findings.size(); ++i)
    text += describe(report.findings[i]) + describe(report.diagnoses.at(i), report.findings[i], report.confidence);
  // What follows is not about the last of them.
  return report.findings.size() > 1 ? text + fmt::format("IN ALL  {} findings\n", report.findings.size()) : text;
}

}  // namespace

std::vector<std::string> next_commands(const Report& report) {
  std::vector<std::string> commands;
  if (report.verdict == Verdict::damaged) return {command_on("inspect", report.run)};
  if (report.train_arguments.empty()) return commands;
  const auto triage_until = [&](int64_t step) {
    std::string command = fmt::format("{} --steps :{}", command_on("triage", report.run), step);
    for (const std::string& word : report.triage_options) command += " " + shell_word(word);
    return command;
  };
  std::vector<std::string> more = report.train_overrides;
  std::ranges::copy(excluding(report.findings), std::back_inserter(more));
  if (!report.restoring.empty()) {
    more.insert(more.end(), report.restoring.begin(), report.restoring.end());
    return {train_command(report.run, report.train_arguments, more),
            triage_until(report.steps.empty() ? report.unchecked.back().last : report.steps.back().last)};
  }
  if (!report.parent_triage.empty()) commands.push_back(report.parent_triage + "  # the run that it started from");
  if (report.anomaly && report.verdict == Verdict::reproducible && !report.anomaly->from_verified_state)
    commands.push_back(triage_until(report.anomaly->step) + "  # on other devices");
  if (report.findings.empty()) return commands;
  const auto first = std::ranges::find(report.findings, false, &Finding::in_replay);
  // Rewinding to a later fault would keep an earlier one.
  if (!report.unseen_before.empty()) return {triage_until(first->step)};
  if (first != report.findings.end())
    commands.push_back(fmt::format("{} {}", command_on("rewind", report.run), first->step - 1));
  if (!report.is_job) commands.push_back(train_command(report.run, report.train_arguments, more));
  if (report.is_job && first != report.findings.end())
    commands.emplace_back("# then launch the job as before, on other hardware than is named above");
  return commands;
}

Value to_value(const std::vector<StepRange>& ranges) {
  return Value::list_of(ranges, [](const StepRange& range) { return Value::list({range.first, range.last}); });
}

Value to_value(const Report& report) {
  const auto self_checked = [](const SelfChecked& s) {
    return Value::map({{"device", s.device}, {"steps", to_value(s.steps)}, {"microbatches", s.microbatches}});
  };
  Value findings = Value::list();
  for (size_t i = 0; i < report.findings.size(); ++i)
    findings.push(to_value(report.findings[i], report.diagnoses.at(i)));
  const auto& written = report.reproducer;
  Value anomaly;
  if (const auto& a = report.anomaly) {
    anomaly =
        Value::map({{"step", a->step}, {"microbatch", a->microbatch}, {"from_verified_state", a->from_verified_state}});
  }
  return Value::map(
      {{"verdict", name_of(report.verdict)},
       {"findings", findings},
       {"steps", to_value(report.steps)},
       {"unchecked", to_value(report.unchecked)},
       {"unseen_before", to_value(report.unseen_before)},
       {"self_checked", Value::list_of(report.self_checked, self_checked)},
       {"last_good_checkpoint", report.last_good_checkpoint},
       {"taken_on_trust", to_value(report.taken_on_trust)},
       {"inherited", null_if_empty(report.inherited)},
       {"rounds", report.rounds},
       {"repeats", report.repeats},
       {"confidence", report.confidence},
       {"ruled_out", report.ruled_out},
       {"race_ruled_out", report.race_ruled_out},
       {"unstable_op", null_if_empty(report.unstable_op)},
       {"reproducer",
        written ? Value::map({{"path", written->path}, {"synthetic", written->synthetic}, {"device", written->device}})
                : Value()},
       {"notes", Value::list_of(report.notes)},
       {"rank", report.rank},
       {"wrong_requests",
        Value::list_of(report.wrong_requests, [](const std::string& id) { return parse_json(id, "an id"); })},
       {"anomaly", anomaly},
       {"reasons", Value::list_of(report.reasons)},
       {"drill", report.drill}});
}

std::string describe_verdict(const Report& report) {
  std::string text = headline(report);
  for (const std::string& reason : report.reasons)
    text += report_line(!report.findings.empty() ? "also" : "why", reason);
  if (!report.steps.empty()) {
    text += report_line(
        "checked",
        describe(report.steps) + (report.rounds ? ", live, in " + counted(*report.rounds, "round") +
                                                      " of halving and " + counted(report.repeats.value_or(0), "repeat")
                                                : ""));
  }
  if (std::vector<std::string> ids = report.wrong_requests; !ids.empty()) {
    constexpr size_t kMostShown = 10;
    const std::string more =
        ids.size() > kMostShown ? fmt::format(" and {} more, which --json lists", ids.size() - kMostShown) : "";
    ids.resize(std::min(ids.size(), kMostShown));
    text += report_line("ask again", fmt::format("request {}{}", join(ids, ", "), more));
  }
  if (report.ruled_out) {
    text += report_line(
        "ruled out",
        fmt::format("a fault in {} or more of the microbatches of any {}device here, with {} confidence",
                    percent(*report.ruled_out), report.findings.empty() ? "" : "other ", percent(report.confidence)));
  }
  if (report.race_ruled_out) {
    text += report_line("repeated",
                        fmt::format("{} times alike, so the job differs from itself in under {} of its "
                                    "tries there, with {} confidence",
                                    *report.repeats, percent(*report.race_ruled_out), percent(report.confidence)));
  }
  if (std::ranges::any_of(report.findings, &Finding::is_suspect))
    text += report_line("caution", "a rare race in the job could explain a suspect too; scan it before you pull it");
  if (!report.taken_on_trust.empty() && report.unseen_before.empty())
    text += report_line("on trust", describe(report.taken_on_trust) + ", which led to the first checkpoint used");
  if (!report.inherited.empty()) text += report_line("caution", report.inherited);
  if (!report.unchecked.empty()) text += report_line("not checked", describe(report.unchecked));
  if (!report.unseen_before.empty())
    text += report_line("caution", "the fault may have begun earlier, in " + describe(report.unseen_before));
  if (std::ranges::any_of(report.findings, &Finding::lone_witness)) {
    text += report_line("caution", "this rests on one witness; repeat it on a second machine before you pull hardware");
  }
  for (const SelfChecked& own : report.self_checked) {
    text +=
        report_line("self-checked", fmt::format("{} of {}, which a steady fault there would pass",
                                                counted(own.microbatches, "microbatch", "microbatches"), own.device));
  }
  if (report.last_good_checkpoint)
    text += report_line("last good", fmt::format("checkpoint {}", *report.last_good_checkpoint));
  if (const auto& written = report.reproducer) {
    text += report_line("reproducer",
                        written->path + (written->synthetic ? ", on seeded inputs that hold nothing of the run's"
                                                            : ", which HOLDS THE RUN'S OWN weights or activations"));
  }
  for (const std::string& note : report.notes) text += report_line("note", note);
  return text + (report.drill ? drill_line() : "");
}

std::string describe(const Report& report) {
  std::string text = describe_verdict(report);
  std::string_view label = "next";
  for (const std::string& command : next_commands(report)) text += report_line(std::exchange(label, ""), command);
  return text;
}

static std::string explain_verdict(const Report& report) {
  switch (report.verdict) {
    case Verdict::clean:
      return "The steps that were replayed came out with the same bits as the run recorded. They need no repair.";
    case Verdict::reproducible:
      return "A value goes out of range on every device that computes this step, so no device is blamed. Look at the "
             "learning rate, the precision and the data.";
    case Verdict::inconclusive:
      return "The run is not cleared, and no device is blamed. The reasons below say what would settle it.";
    case Verdict::incomparable:
      return "Nothing was checked. Triage the run again with the data, or on the kind of device, that is named below.";
    case Verdict::damaged:
      return "A file of the run has changed on disk since it was written. That says nothing of any device. Find out "
             "which files are whole:";
    case Verdict::unrepeatable:
      return "The job gives other bits each time it is run, so a fault cannot be told from its own noise. Make it "
             "deterministic first.";
    case Verdict::suspect:
    case Verdict::hardware: break;
  }
  const auto first = std::ranges::find(report.findings, false, &Finding::in_replay);
  if (first == report.findings.end())
    return "A device of this triage computed wrong numbers during the replay. Keep it out of later launches.";
  const std::string what =
      fmt::format("{} {} wrong numbers at step {}. ", first->seat ? first->seat->device.name : "A link between devices",
                  first->is_suspect ? "may have computed"
                  : first->seat     ? "computed"
                                    : "carried",
                  first->step);
  if (!report.wrong_requests.empty() || report.train_arguments.empty())
    return what + "Keep it out of later launches, and do its work again elsewhere.";
  if (!report.unseen_before.empty())
    return what +
           "Earlier steps were not all replayed, and the fault may have begun there. Check those before you repair the "
           "run:";
  return what +
         fmt::format(
             "Every later step builds on that one. To repair the run, go back to step {} and train on without it:",
             first->step - 1);
}

std::string explain(const Report& report) {
  return (report.inherited.empty() ? "" : "Mind that " + report.inherited + ". ") + explain_verdict(report);
}

std::vector<std::string> excluding(const std::vector<Finding>& findings) {
  std::vector<std::string> words;
  for (const Finding& finding : findings) {
    if (finding.seat) words.insert(words.end(), {"--exclude", finding.seat->device.name});
  }
  return words;
}

std::string drill_line() {
  return report_line("drill", "faults were injected on purpose; drain no hardware on this word");
}

}  // namespace lockstep
