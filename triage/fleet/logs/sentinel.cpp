#include "triage/fleet/logs/sentinel.h"

#include <sys/klog.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>

#include "checkpoint/run/folder.h"
#include "triage/fleet/logs/kernel_log.h"
#include "triage/report/stragglers.h"

namespace lockstep::fleet {
namespace {

constexpr double kFamilyError = 0.01;
constexpr size_t kLeastPrograms = 3;
/// A log does not say how many a host has, so it is taken to have at least these.
constexpr int64_t kUsualCores = 16;
constexpr int64_t kUsualGpus = 8;
constexpr size_t kMostListed = 10;
/// A failure that the hardware reports outranks any statistic.
constexpr double kProofScore = 100;

/// All that stands against one device.
struct Dossier {
  Device device;
  Site site = Site::compute;
  std::set<std::string> programs{};
  std::map<std::string, int64_t> failures{}, warnings{};
  /// That chance alone brought these programs down here, on any of the devices.
  double chance = 1;
  bool only_drills = true;
  /// Its host is more than a guess from a file's name.
  bool is_identified = false;

  bool stands_out() const { return programs.size() >= kLeastPrograms && chance <= kFamilyError; }
  double score() const {
    return (failures.empty() ? 0 : kProofScore) - std::log10(std::max(chance, 1e-50)) +
           static_cast<double>(warnings.size());
  }
  std::string evidence() const {
    std::vector<std::string> parts;
    for (const auto* some : {&failures, &warnings}) {
      for (const auto& [what, count] : *some)
        parts.push_back(count > 1 ? fmt::format("{} ({} times)", what, count) : what);
    }
    if (programs.size() > 1) {
      std::vector<std::string> names(programs.begin(), programs.end());
      if (names.size() > 5) names.resize(5);
      parts.push_back(fmt::format("{} different programs crashed on it ({}), which has a chance of {:.2g}",
                                  programs.size(), join(names, ", "), chance));
    }
    return join(parts, "; ");
  }
};

/// That at least `least` of some independent events happen.
double chance_of_at_least(size_t least, const std::vector<double>& chances) {
  std::vector<double> exactly(least + 1);
  exactly[0] = 1;
  for (const double chance : chances) {
    for (size_t count = least; count > 0; --count)
      exactly[count] = exactly[count] * (count == least ? 1 : 1 - chance) + exactly[count - 1] * chance;
    exactly[0] *= 1 - chance;
  }
  return exactly[least];
}

class Sentinel {
 public:
  explicit Sentinel(const SentinelRequest& request)
      : request_(request), own_host_(request.host.value_or(own_placement().host)) {}

  Assessment run() {
    if (request_.sources.empty()) read_kernel();
    for (const std::string& source : request_.sources) {
      if (source == "-") {
        read_log(std::cin, "stdin", own_host_);
      } else if (request_.sources.size() > 1 && std::filesystem::exists(Path(source) / "trials.jsonl")) {
        out_.details += report_line("passed over", source + ", a campaign");
      } else if (std::filesystem::is_directory(source)) {
        read_run(source);
      } else {
        read_file(source);
      }
    }
    file_events();
    conclude();
    return out_;
  }

 private:
  void read_log(std::istream& stream, const std::string& name, const std::string& host) {
    const int64_t before = log_.lines;
    log_.strange_lines = 0;
    for (std::string line; std::getline(stream, line);) {
      if (line.starts_with("\x1f\x8b")) refuse("{}: is compressed; give it through zcat and -", name);
      if (line.starts_with("LPKSHHRH"))
        refuse("{}: is a binary journal; give the output of journalctl -k --file", name);
      log_.read_line(line, host);
    }
    if (log_.lines == before) out_.reasons.push_back(name + " has no line of the kernel's");
    if (log_.strange_lines > 0)
      out_.reasons.push_back(fmt::format("{} has {} of a fault, in a form that is not the kernel's", name,
                                         counted(log_.strange_lines, "line")));
  }

  void read_file(const Path& path) {
    std::ifstream file(path);
    if (!file) refuse("{}: cannot be read: {}", path.string(), std::generic_category().message(errno));
    // It may have come from anywhere, so it is not taken for this host's.
    const std::string host = request_.host.value_or(path.stem().string());
    if (!request_.host) guessed_hosts_.insert(host);
    read_log(file, path.string(), host);
  }

  void read_kernel() {
    constexpr int kReadAll = 3;
    std::string text(1 << 24, '\0');
    const int size = klogctl(kReadAll, text.data(), static_cast<int>(text.size()));
    if (size < 0) {
      out_.reasons.emplace_back("the kernel's log may not be read; run as root, or give journalctl -k through -");
      return;
    }
    std::istringstream lines(text.substr(0, size));
    read_log(lines, "the kernel's log", own_host_);
  }

  Dossier& dossier(const Device& device) {
    return dossiers_.try_emplace(device.hardware.empty() ? device.name : device.hardware, Dossier{device})
        .first->second;
  }

  void read_run(const Path& path) {
    const Ledger ledger(RunFolder::existing(path).ledger());
    if (const auto damage = ledger.damage()) out_.reasons.push_back(*damage);
    ++runs_;
    for (const Note& note : ledger.notes(Note::Kind::incident)) {
      const Value& incident = note.facts;
      if (incident["device"].is_null()) continue;
      const auto text = [&](const char* key) { return text_or_empty(incident[key]); };
      Dossier& own = dossier({text("device"), text("hardware"), text("pci_address")});
      ++own.failures[fmt::format("a {} fault in {}{}", text("site"), path.string(),
                                 ledger.is_drill() ? ", a drill" : "")];
      for (const Site site : {Site::transport, Site::update, Site::memory})
        own.site = name_of(site) == text("site") ? site : own.site;
      own.only_drills &= ledger.is_drill();
      own.is_identified = true;
    }
    for (const Finding& slow : find_stragglers(ledger)) {
      Dossier& own = dossier(slow.seat->device);
      ++own.warnings[fmt::format("in {}, {}", path.string(), slow.evidence)];
      own.only_drills = false;
      own.is_identified = true;
    }
  }

  Device device_of(const LogEvent& event) const {
    if (event.core)
      return {fmt::format("{}/cores:{}", event.host, *event.core), fmt::format("{}/cores:{}", event.host, *event.core)};
    if (event.pci_address.empty()) return {event.host};
    const auto uuid = log_.uuids.find({event.host, event.pci_address});
    return {event.host + "/" + event.pci_address, uuid == log_.uuids.end() ? "" : uuid->second, event.pci_address};
  }

  /// A program that crashed on k of a host's n cores, or GPUs, had a chance of k/n to meet any one. So one that crashes
  /// everywhere is no evidence, and one that crashes a thousand times in one place counts once.
  void file_events() {
    struct Pool {
      int64_t size = 0;
      std::set<Dossier*> devices;
      std::map<std::string, std::set<Dossier*>> by_program;
      std::map<std::string, std::string> first_tied;
    };
    std::map<std::pair<std::string, bool>, Pool> pools;
    for (const LogEvent& event : log_.events) {
      const bool is_crash = event.kind == LogEvent::Kind::crash;
      if (is_crash && !event.core && event.pci_address.empty()) {
        ++unplaced_;
        continue;
      }
      Dossier& own = dossier(device_of(event));
      own.only_drills = false;
      own.is_identified |= event.names_host || !guessed_hosts_.contains(event.host) || own.device.has_uuid();
      if (event.kind == LogEvent::Kind::failure) own.site = event.site;
      if (!is_crash) ++(event.kind == LogEvent::Kind::failure ? own.failures : own.warnings)[event.what];
      if (!is_crash) continue;
      Pool& pool = pools[{event.host, event.core.has_value()}];
      pool.devices.insert(&own);
      std::string program = event.program;
      for (const std::string& tie : event.ties)
        program = pool.first_tied.contains(tie) ? pool.first_tied[tie] : program;
      for (const std::string& tie : event.ties) pool.first_tied.try_emplace(tie, program);
      pool.by_program[program].insert(&own);
      pool.size = std::max({pool.size, std::ssize(pool.devices), event.core.value_or(0) + int64_t{1},
                            event.core ? request_.cores.value_or(kUsualCores) : kUsualGpus});
      own.programs.insert(program);
    }
    double devices = 0;
    for (const auto& [key, pool] : pools) devices += static_cast<double>(pool.size);
    for (const auto& [key, pool] : pools) {
      std::vector<double> chances;
      for (const auto& [program, met] : pool.by_program)
        chances.push_back(static_cast<double>(met.size()) / static_cast<double>(pool.size));
      for (Dossier* own : pool.devices)
        own->chance = std::min(1.0, devices * chance_of_at_least(own->programs.size(), chances));
    }
  }

  void conclude() {
    std::vector<const Dossier*> ranked;
    for (const auto& [key, own] : dossiers_) {
      if (own.score() > 0 && !own.evidence().empty()) ranked.push_back(&own);
    }
    std::ranges::stable_sort(ranked, std::greater(), &Dossier::score);
    Value listed = Value::list();
    out_.drill = !ranked.empty() && std::ranges::all_of(ranked, &Dossier::only_drills);
    for (size_t shown = 0; const Dossier* own : ranked) {
      const bool is_finding = !own->failures.empty() || own->stands_out();
      listed.push(Value::map({{"device", own->device.name},
                              {"score", own->score()},
                              {"programs", own->programs.size()},
                              {"chance", own->chance},
                              {"evidence", own->evidence()}}));
      if (is_finding)
        out_.findings.push_back({.seat = Seat{-1, own->device},
                                 .step = -1,
                                 .site = own->site,
                                 .guard = Guard::logs,
                                 .evidence = own->evidence()});
      if (!is_finding && shown++ < kMostListed)
        out_.details += report_line("to watch", own->device.name + ": " + own->evidence());
      if (own->is_identified && (is_finding || !own->warnings.empty())) {
        out_.events.push_back({.kind = DeviceEvent::Kind::suspicion,
                               .device = own->device,
                               .reason = own->evidence(),
                               .drill = own->only_drills,
                               .source = is_finding ? "sentinel" : "warnings"});
      }
    }
    if (unplaced_ > 0)
      out_.details +=
          report_line("note", counted(unplaced_, "crash names", "crashes name") + " no core, and cannot be placed");
    if (!out_.findings.empty()) out_.details += report_line("next", "lockstep scan --duration 10m, on the hosts above");
    out_.facts =
        Value::map({{"ranking", listed}, {"lines", log_.lines}, {"events", log_.events.size()}, {"runs", runs_}});
    out_.summary = fmt::format("no device stands out in {} and {}", counted(log_.lines, "line"), counted(runs_, "run"));
  }

  const SentinelRequest& request_;
  std::string own_host_;
  LogReader log_;
  std::set<std::string> guessed_hosts_;
  std::map<std::string, Dossier> dossiers_;
  int64_t runs_ = 0;
  int64_t unplaced_ = 0;
  Assessment out_;
};

}  // namespace

Assessment keep_watch(const SentinelRequest& request) { return Sentinel(request).run(); }

}  // namespace lockstep::fleet
