#include "triage/fleet/assessment.h"

namespace lockstep::fleet {

Verdict Assessment::verdict() const { return verdict_of(findings, !reasons.empty()); }

void Assessment::suspect_all(const std::string& source) {
  for (const Finding& finding : findings) {
    if (finding.seat)
      events.push_back({.kind = DeviceEvent::Kind::suspicion,
                        .device = finding.seat->device,
                        .reason = finding.evidence,
                        .source = source});
  }
}

Value to_value(const Assessment& a) {
  Value findings = Value::list();
  for (size_t i = 0; i < a.findings.size(); ++i) {
    Value finding = to_value(a.findings[i]);
    if (i < a.finding_facts.size()) merge(finding, a.finding_facts[i]);
    findings.push(finding);
  }
  Value json = Value::map({{"verdict", name_of(a.verdict())},
                           {"findings", findings},
                           {"reasons", Value::list_of(a.reasons)},
                           {"drill", a.drill}});
  merge(json, a.facts);
  return json;
}

std::string describe(const Assessment& a) {
  std::string text;
  if (a.findings.empty())
    text = a.reasons.empty() ? "CLEAN  " + a.summary + "\n"
                             : "INCONCLUSIVE  nothing was found, and not all could be checked\n";
  for (const Finding& f : a.findings) {
    const bool is_statistic = f.guard == Guard::timing || f.guard == Guard::logs;
    text += fmt::format("{}  {}\n", is_statistic ? "SUSPECT" : "HARDWARE FAULT",
                        f.seat ? describe(f.seat->device) : "no single device");
    text += report_line("evidence", f.evidence);
  }
  for (const std::string& reason : a.reasons) text += report_line("not checked", reason);
  return text + a.details + (a.drill ? drill_line() : "");
}

}  // namespace lockstep::fleet
