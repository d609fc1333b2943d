#include <algorithm>
#include <ctime>

#include "checkpoint/run/folder.h"
#include "kernels/devices/hosts.h"
#include "tools/lockstep/assessment.h"
#include "tools/lockstep/output_file.h"
#include "triage/fleet/health/page.h"
#include "triage/fleet/health/touched.h"

namespace lockstep {
namespace {

constexpr double kUsualBudgetSeconds = 8 * 3600;
/// Of each kind, in the text. The JSON has all.
constexpr size_t kMostShown = 100;

/// A part of the answer, in both forms.
struct Listing {
  Value items = Value::list();
  std::string lines;

  void add(const Value& item, std::string_view label, const std::string& text) {
    if (items.items().size() < kMostShown) lines += fmt::format("{:<13}{}\n", label, text);
    items.push(item);
  }
  size_t size() const { return items.items().size(); }
  std::string text() const {
    return lines +
           (size() > kMostShown ? fmt::format("{:<13}and {} more, which --json lists\n", "", size() - kMostShown) : "");
  }
};

Listing ranking_of(const fleet::Overview& overview) {
  Listing listing;
  for (const fleet::KnownDevice& device : overview.devices) {
    const Standing& s = device.standing;
    const std::vector<std::string> reasons = device.reasons();
    if (reasons.empty()) continue;
    Value value = to_value(s);
    value.set("reasons", Value::list_of(reasons));
    listing.add(value, value["status"].text(),
                fmt::format("{}{}{}: {}", describe(s.device), s.drill ? ", by a drill" : "",
                            s.is_removed ? ", since taken out" : "", join(reasons, "; ")));
  }
  return listing;
}

Listing overdue_of(const fleet::Overview& overview) {
  Listing listing;
  for (const auto& [node, why] : overview.partly_scanned)
    listing.add(Value::map({{"device", node}, {"scanned_at", Value()}}), "overdue", fmt::format("{}: {}", node, why));
  for (const fleet::KnownDevice& device : overview.devices) {
    const Standing& s = device.standing;
    if (!device.is_overdue) continue;
    const double age = static_cast<double>(overview.now) - static_cast<double>(s.scanned_at);
    listing.add(
        Value::map({{"device", s.device.name}, {"scanned_at", s.scanned_at > 0 ? Value(s.scanned_at) : Value()}}),
        "overdue",
        describe(s.device) +
            (s.scanned_at > 0 ? ": last scanned " + describe_duration(age) + " ago" : ": never scanned"));
  }
  return listing;
}

Listing trends_of(const fleet::Overview& overview) {
  constexpr std::array kKindNames = {"worsening", "outlier", "count"};
  std::vector<const fleet::KnownDevice*> flagged;
  for (const fleet::KnownDevice& device : overview.devices) {
    if (!device.trend.signs.empty()) flagged.push_back(&device);
  }
  std::ranges::stable_sort(flagged, std::greater(), [](const auto* device) { return device->trend.strength; });
  Listing listing;
  for (const fleet::KnownDevice* device : flagged) {
    std::vector<std::string> words;
    const Value signs = Value::list_of(device->trend.signs, [&](const fleet::Sign& sign) {
      words.push_back(sign.evidence);
      return Value::map({{"kind", kKindNames.at(static_cast<size_t>(sign.kind))},
                         {"metric", sign.metric},
                         {"strength", sign.strength},
                         {"evidence", sign.evidence}});
    });
    const Device& own = device->standing.device;
    listing.add(
        Value::map({{"device", null_if_empty(own.name)}, {"hardware", null_if_empty(own.hardware)}, {"signs", signs}}),
        "to watch", describe(own) + ": " + join(words, "; "));
  }
  return listing;
}

Listing listing_of(const std::vector<fleet::PlannedScan>& plan) {
  Listing listing;
  for (const fleet::PlannedScan& scan : plan) {
    const Device& own = scan.device->standing.device;
    listing.add(
        Value::map({{"device", own.name},
                    {"hardware", null_if_empty(own.hardware)},
                    {"host", scan.device->node},
                    {"seconds", scan.seconds},
                    {"why", scan.why},
                    {"command", scan.command()}}),
        "scan next",
        fmt::format("{}  # on {}", scan.command(), is_host_name(scan.device->node) ? scan.device->node : "its host"));
  }
  return listing;
}

class FleetCommand : public Command {
 public:
  Help help() const override {
    return {"fleet", "Rank the devices in LOCKSTEP_FLEET, and list those that are wearing or due for a scan",
            "sbatch --exclude=\"$(lockstep fleet --hosts bad)\" job.sh"};
  }

  void declare(Arguments& arguments) override {
    arguments.duration("--overdue", overdue_seconds_, "How old a scan may be (default: 7d)");
    arguments.optional("--hosts", hosts_, "good|bad|overdue|watch", "Print only these hosts, with commas between");
    arguments.optional("--nodes", nodes_, "LIST",
                       "Look only at these, such as node[1-8]; one that is not known is overdue");
    arguments.flag("--trends", wants_trends_,
                   "Name the devices that are getting worse or stand out, and which to scan next");
    arguments.duration("--budget", budget_seconds_,
                       "With --trends or --report: the device time for those scans (default: 8h)");
    arguments.optional("--report", page_, "FILE.html", "Write the fleet, and each suspect's timeline, as one page");
    arguments.optional("--touched", touched_, "DEVICE",
                       "List the runs and steps that it computed since it last passed a scan");
    arguments.repeated("--run", runs_, "RUN",
                       "With --touched: a run that was launched without LOCKSTEP_FLEET; may be repeated");
  }

  Exit run(Job& job) override {
    return job.once([&] {
      const std::optional<Path> folder = Fleet::shared_folder();
      if (!folder) refuse("fleet: set LOCKSTEP_FLEET to the folder that jobs share");
      if (!std::filesystem::is_directory(*folder)) refuse("LOCKSTEP_FLEET={}: no such folder", folder->string());
      if (hosts_ && hosts_ != "good" && hosts_ != "bad" && hosts_ != "overdue" && hosts_ != "watch")
        refuse("--hosts {}: expected good, bad, overdue or watch", *hosts_);
      if (!runs_.empty() && !touched_) refuse("--run goes with --touched DEVICE");
      if (budget_seconds_ && !wants_trends_ && !page_) refuse("--budget goes with --trends or --report");
      if (touched_ && (hosts_ || nodes_ || wants_trends_ || page_))
        refuse("--touched takes no other option than --run");
      touched_ ? show_touched(job, Fleet(*folder)) : show_fleet(job, Fleet(*folder));
      return Exit::done;
    });
  }

 private:
  void show_fleet(const Job& job, const Fleet& history) const {
    const std::optional<Path> page = output_file(page_, "--report", ".html", true);
    fleet::OverviewRequest request{.nodes = expand_host_list(nodes_.value_or("")),
                                   .reads_measurements = wants_trends_ || page || hosts_ == "watch",
                                   .now = std::time(nullptr)};
    request.overdue_seconds = overdue_seconds_.value_or(request.overdue_seconds);
    if (nodes_ && (request.nodes.empty() || !std::ranges::all_of(request.nodes, is_host_name)))
      refuse("--nodes {}: expected a host list, such as node[01-04,9]", *nodes_);
    fleet::Overview overview = fleet::survey_fleet(history, request);
    if (!request.reads_measurements) overview.hosts.erase("watch");
    if (!overview.unnamed.empty()) {
      job.console().say("warning: {} such as '{}' in no list, for want of a name that Slurm takes; {} can give one",
                        counted(std::ssize(overview.unnamed), "host is", "hosts are"),
                        overview.unnamed.begin()->substr(0, 60), (history.folder() / "nodes").string());
    }
    const std::vector<fleet::PlannedScan> plan =
        fleet::plan_scans(overview, budget_seconds_.value_or(kUsualBudgetSeconds));
    if (page) write_atomically(*page, fleet::fleet_page(overview, plan));

    const Listing ranking = ranking_of(overview), overdue = overdue_of(overview);
    Value hosts = Value::map();
    for (const auto& [name, list] : overview.hosts) hosts.set(name, Value::list_of(list));
    Value json = Value::map({{"ranking", ranking.items}, {"overdue", overdue.items}, {"hosts", hosts}});
    std::string text =
        fmt::format("{} known; {} with something against them, {} overdue for a scan\n{}",
                    counted(std::ssize(overview.devices), "device"), ranking.size(), overdue.size(), ranking.text());
    if (wants_trends_) {
      const Listing trends = trends_of(overview), scans = listing_of(plan);
      const auto compared = std::ranges::count_if(overview.devices, [](const auto& d) { return d.trend.was_compared; });
      merge(json, Value::map({{"trends", trends.items},
                              {"compared", compared},
                              {"comparisons", overview.comparisons},
                              {"scan_next", scans.items}}));
      text += fmt::format("{} enough readings for a trend, and {} to watch; a trend convicts none\n{}{}",
                          counted(compared, "device has", "devices have"),
                          counted(static_cast<int64_t>(trends.size()), "is", "are"), trends.text(), scans.text());
    } else {
      text += overdue.text();
    }
    if (hosts_) text = join({overview.hosts[*hosts_].begin(), overview.hosts[*hosts_].end()}, ",") + "\n";
    job.print(json, text);
  }

  void show_touched(const Job& job, const Fleet& history) const {
    if (!is_device_word(*touched_))
      refuse("--touched {}: expected a device, such as node7/gpu3, a GPU's UUID or node7/cores:4-7", *touched_);
    for (const std::string& run : runs_) RunFolder::existing(run);
    const FleetState state = history.read();
    const Device named = state.names.as_launched(Device::named_by(*touched_, host_name()));
    // Several GPUs may have had one name, and the one that is accused is meant.
    std::vector<Device> accused, others;
    for (const Standing& standing : state.standings) {
      if (same_device(standing.device, named)) (standing.is_accused() ? accused : others).push_back(standing.device);
    }
    if (accused.empty()) accused = others.empty() ? std::vector{named} : others;
    Value listed = Value::list();
    std::string text;
    for (const Device& device : accused) {
      const fleet::Touched touched = fleet::touched_by(device, history, state, {runs_.begin(), runs_.end()});
      listed.push(to_value(touched));
      text += describe(touched);
    }
    job.print(Value::map({{"touched", listed}}), text);
  }

  std::optional<double> overdue_seconds_, budget_seconds_;
  std::optional<std::string> hosts_, nodes_, page_, touched_;
  std::vector<std::string> runs_;
  bool wants_trends_ = false;
};

}  // namespace

std::unique_ptr<Command> fleet_subcommand() { return std::make_unique<FleetCommand>(); }

}  // namespace lockstep
