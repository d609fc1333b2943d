#include "triage/run/inspect.h"

#include <algorithm>
#include <array>

#include "checkpoint/run/events.h"
#include "checkpoint/run/lock.h"
#include "checkpoint/state/snapshot.h"
#include "trainer/config/config.h"
#include "triage/report/stragglers.h"

namespace lockstep {
namespace {

/// Runs `check`, and notes the damage that it finds.
void noting_damage(Inspection& inspection, const std::function<void()>& check) {
  try {
    check();
  } catch (const Error& error) {
    if (error.exit() != Exit::damaged) throw;
    inspection.problems.emplace_back(error.what());
  }
}

void add_recipe(Value& facts, const std::string& setup, const std::string& lineage, const Path& source) {
  if (const Value job = parse_json(setup, source.string())["job"]; !job.is_null()) {
    merge(facts, Value::map({{"parameters", job["parameters"]}, {"lineage", Value::list()}, {"recipe", Value::map()}}));
    return facts.set("command", job["words"]);
  }
  const Config config = from_setup(setup, source);
  const Value ancestors = parse_json(lineage, source.string());
  if (ancestors.kind() != Value::Kind::list) fail(Exit::damaged, "{}: its lineage is malformed", source.string());
  facts.set("parameters", Layout(config.model).size());
  facts.set("lineage", ancestors);
  facts.set("recipe", recipe_of(config));
}

void inspect_checkpoint(const Path& path, Inspection& inspection) {
  const CheckpointHeader header = read_header(path, true);
  inspection.checkpoints = {header.step};
  if (is_snapshot(path))
    return void(inspection.facts = Value::map({{"step", header.step}, {"state", hex(header.state)}}));
  inspection.facts = Value::map({{"step", header.step},
                                 {"state", hex(header.state)},
                                 {"replay_class", header.replay_class},
                                 {"replica", header.replica},
                                 {"drill", header.drill}});
  add_recipe(inspection.facts, header.setup, header.lineage, path);
}

Value describe_launch(const LaunchRecord& launch, const Path& ledger) {
  return Value::map(
      {{"unix_time", launch.unix_time},
       {"version", launch.version},
       {"backend", launch.backend},
       {"nccl", parse_json(launch.setup, ledger.string())["nccl"]},
       {"drill", launch.drill},
       {"devices", Value::list_of(launch.seats, [](const Seat& seat) { return Value(seat.device.name); })}});
}

/// Each once, with the live steps that it took part in.
Value devices_of(const Ledger& ledger) {
  std::vector<std::pair<Device, std::vector<StepRange>>> all;
  std::map<std::pair<std::string, std::string>, size_t> places;
  for (size_t launch = 0; launch < ledger.launches().size(); ++launch) {
    for (size_t seat = 0; const std::vector<StepRange>& steps : ledger.steps_of_seats(launch)) {
      const Device& device = ledger.launches()[launch].seats[seat++].device;
      const size_t place = places.try_emplace({device.name, device.hardware}, all.size()).first->second;
      if (place == all.size()) all.push_back({device, {}});
      all[place].second.insert(all[place].second.end(), steps.begin(), steps.end());
    }
  }
  return Value::list_of(all, [](const auto& entry) {
    return Value::map({{"device", entry.first.name},
                       {"hardware", null_if_empty(entry.first.hardware)},
                       {"steps", to_value(merged(entry.second))}});
  });
}

/// Those whose first finding, or else whose last step, is among the steps that the run has now.
Value triages_of(const RunFolder& folder) {
  Value triages = Value::list();
  if (noted_events(folder).empty()) return triages;
  for (const RunEvent& event : events_of(folder)) {
    if (event.facts["event"].text() == "triage" && event.facts["abandoned"].is_null()) triages.push(event.facts);
  }
  return triages;
}

/// Only a run of train has a plan.
Value planned_steps(const LaunchRecord& launch, const Path& ledger) {
  if (launch.is_inference() || !parse_json(launch.setup, ledger.string())["job"].is_null()) return {};
  return from_setup(launch.setup, ledger).train.steps;
}

Value ledger_facts(const RunFolder& folder, const Ledger& ledger) {
  Value incidents = Value::list();
  Value anomalies = Value::list();
  for (const Note& note : ledger.notes(Note::Kind::incident)) incidents.push(note.facts);
  for (const Note& note : ledger.notes(Note::Kind::anomaly)) {
    Value anomaly = note.facts;
    anomaly.set("step", note.step);
    anomalies.push(anomaly);
  }
  Value facts = Value::map(
      {{"first_step", ledger.origin().step},
       {"step", ledger.last_step()},
       {"state", hex(ledger.state_at(ledger.last_step()))},
       {"verified", ledger.verified_step()},
       {"unaudited", to_value(ledger.unaudited())},
       {"replay_class", ledger.launches().back().replay_class},
       {"drill", ledger.is_drill()},
       {"ledger_bytes", ledger.scan().end.offset},
       {"torn_bytes", ledger.scan().torn_bytes},
       {"rollbacks", ledger.branches()},
       {"launches",
        Value::list_of(ledger.launches(), [&](const LaunchRecord& l) { return describe_launch(l, folder.ledger()); })},
       {"incidents", incidents},
       {"anomalies", anomalies},
       {"stragglers", Value::list_of(find_stragglers(ledger), [](const Finding& f) { return to_value(f); })}});
  const std::optional<std::string> holder = living_holder(folder.lock());
  const auto idle = std::filesystem::file_time_type::clock::now() - std::filesystem::last_write_time(folder.ledger());
  merge(facts, Value::map({{"alive", holder.has_value()},
                           {"holder", holder},
                           {"ended_abruptly", !holder && is_claimed(folder.lock())},
                           {"planned_steps", planned_steps(ledger.launches().back(), folder.ledger())},
                           {"devices", devices_of(ledger)},
                           {"triages", triages_of(folder)}}));
  if (holder) facts.set("idle_seconds", std::max(0.0, std::chrono::duration<double>(idle).count()));
  add_recipe(facts, ledger.launches().back().setup, ledger.origin().lineage, folder.ledger());
  return facts;
}

void inspect_run(const Path& root, Inspection& inspection) {
  const RunFolder folder(root);
  // Listed first: a run that is still training records a step before it writes its checkpoint.
  const std::vector<int64_t> steps = folder.checkpoint_steps();
  std::optional<Ledger> ledger;
  noting_damage(inspection, [&] {
    inspection.facts = ledger_facts(folder, ledger.emplace(RunFolder::existing(root).ledger()));
    ledger->require_whole();
    if (!ledger->agrees_with_stored_index())
      fail(Exit::damaged, "{}: does not agree with its ledger; delete it",
           LedgerIndex::path_beside(folder.ledger()).string());
  });
  for (const int64_t step : steps) {
    noting_damage(inspection, [&] {
      folder.unless_pruned(step, [&] {
        const CheckpointHeader header = read_header(folder.checkpoint(step), true);
        if (!ledger || ledger->damage() || is_on_live_branch(folder, *ledger, step, header))
          inspection.checkpoints.push_back(step);
      });
    });
  }
}

std::string shown(const Value& value) { return value.kind() == Value::Kind::text ? value.text() : to_json(value); }

std::string describe_job(const Value& facts) {
  const std::string place = facts["planned_steps"].is_null() ? ""
                                                             : fmt::format(", at step {} of {}", shown(facts["step"]),
                                                                           shown(facts["planned_steps"]));
  if (facts["alive"].boolean()) {
    return fmt::format("alive on {}{}; it last wrote {} ago", shown(facts["holder"]), place,
                       describe_duration(facts["idle_seconds"].real()));
  }
  return "not running" + place +
         (facts["ended_abruptly"].boolean() ? "; it was killed or crashed, or this is a copy of a living run" : "");
}

}  // namespace

Inspection inspect(const Path& target) {
  Inspection inspection;
  if (std::filesystem::is_regular_file(target)) {
    noting_damage(inspection, [&] { inspect_checkpoint(target, inspection); });
  } else {
    inspect_run(target, inspection);
  }
  return inspection;
}

Value to_value(const Inspection& inspection) {
  Value value = Value::map({{"verdict", name_of(inspection.verdict())},
                            {"checkpoints", Value::list_of(inspection.checkpoints)},
                            {"problems", Value::list_of(inspection.problems)}});
  merge(value, inspection.facts);
  return value;
}

std::string describe(const Inspection& inspection) {
  std::string text = inspection.problems.empty()
                         ? "INTACT  every hash holds; nothing was replayed, and only triage checks the computing\n"
                         : "DAMAGED\n";
  for (const std::string& problem : inspection.problems) text += report_line("problem", problem);
  const Value& facts = inspection.facts;
  if (!facts["alive"].is_null()) text += report_line("job", describe_job(facts));
  std::vector<std::string> steps;
  steps.reserve(inspection.checkpoints.size());
  for (const int64_t step : inspection.checkpoints) steps.push_back(std::to_string(step));
  text += report_line("checkpoints", steps.empty() ? "none" : join(steps, ", "));
  constexpr std::array kOfTheJob = {"alive", "holder", "idle_seconds", "ended_abruptly", "planned_steps"};
  for (const auto& [key, fact] : inspection.facts.members()) {
    std::string label = key;
    std::ranges::replace(label, '_', ' ');
    if (fact.kind() == Value::Kind::list || fact.kind() == Value::Kind::map || std::ranges::count(kOfTheJob, key) > 0)
      continue;
    text += report_line(label, key != "verified"     ? shown(fact)
                               : fact.integer() == 0 ? "no step"
                                                     : fmt::format("up to step {}, by two devices", shown(fact)));
  }
  const auto each = [&](std::string_view key) { return items_or_none(inspection.facts[key]); };
  for (const Value& triage : each("triages")) text += report_line("triage", shown(triage["summary"]));
  // Devices that took part in the same steps share a line.
  constexpr size_t kMostNamed = 16;
  std::map<std::vector<std::pair<int64_t, int64_t>>, std::vector<std::string>> by_steps;
  for (const Value& device : each("devices")) {
    std::vector<std::pair<int64_t, int64_t>> own;
    for (const Value& range : device["steps"].items())
      own.emplace_back(range.items()[0].integer(), range.items()[1].integer());
    by_steps[own].push_back(shown(device["device"]));
  }
  for (auto& [ranges, names] : by_steps) {
    std::vector<StepRange> own;
    for (const auto& [first, last] : ranges) own.push_back({first, last});
    const std::string more =
        names.size() > kMostNamed ? fmt::format(" and {} more, which --json lists", names.size() - kMostNamed) : "";
    names.resize(std::min(names.size(), kMostNamed));
    text += report_line("devices", fmt::format("{}{}: {}", join(names, ", "), more, describe(own)));
  }
  for (const Value& launch : each("launches")) {
    const std::string nccl = launch["nccl"].is_null() ? "" : ", NCCL " + shown(launch["nccl"]["version"]);
    text += report_line("launch", fmt::format("{}, {}{}", counted(std::ssize(launch["devices"].items()), "device"),
                                              shown(launch["backend"]), nccl));
  }
  for (const Value& incident : each("incidents")) {
    text += report_line("incident",
                        fmt::format("step {}, {}: {}", shown(incident["step"]),
                                    incident["device"].is_null() ? "no single device" : shown(incident["device"]),
                                    shown(incident["evidence"])));
  }
  for (const Value& slow : each("stragglers"))
    text += report_line("slow", shown(slow["device"]) + ": " + shown(slow["evidence"]));
  for (const Value& range : each("unaudited"))
    text += report_line("unaudited",
                        describe(std::vector{StepRange{range.items()[0].integer(), range.items()[1].integer()}}));
  if (const auto anomalies = each("anomalies"); !anomalies.empty()) {
    text += report_line(
        "anomalies", fmt::format("{}, each dismissed by computing it again; the last at step {}: {}", anomalies.size(),
                                 shown(anomalies.back()["step"]), shown(anomalies.back()["evidence"])));
  }
  for (const Value& parent : each("lineage")) {
    std::vector<std::string> changes;
    for (const Value& change : items_or_none(parent["changed"])) changes.push_back(shown(change));
    text += report_line("started from",
                        shown(parent["checkpoint"]) + (changes.empty() ? "" : ", changing " + join(changes, ", ")));
  }
  return text;
}

}  // namespace lockstep
