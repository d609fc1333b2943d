#include "triage/fleet/logs/sentinel.h"

#include <cmath>

#include "checkpoint/run/folder.h"
#include "kernels/devices/hosts.h"
#include "triage/fleet/logs/crashes.h"
#include "triage/fleet/logs/sources.h"
#include "triage/report/stragglers.h"

namespace lockstep::fleet {
namespace {

constexpr size_t kMostListed = 10;
/// What is kept of a log of any length: devices, kinds of message for each and in all, and days of corrected errors.
constexpr size_t kMostDossiers = 1 << 18, kMostKinds = 12, kMostUnlisted = 1000, kMostDays = 1 << 20;
/// A failure that the hardware reports outranks any statistic.
constexpr double kProofScore = 100;

/// How often each kind of message came.
struct Tallies : std::map<std::string, int64_t> {
  void add(const std::string& what, int64_t count = 1) {
    (*this)[size() < kMostKinds || contains(what) ? what : "other messages"] += count;
  }
};

/// All that stands against one device.
struct Dossier {
  Device device;
  Site site = Site::compute;
  Tallies failures{}, warnings{};
  CrashClusters::Cluster crashes{};
  /// By the day's first second.
  std::map<int64_t, int64_t> corrected{};
  bool only_drills = true;
  /// Its host is more than a guess from a file's name.
  bool has_host = false;
  /// The GPU that has been seen in its slot since.
  std::string successor{};
  /// When a log last spoke of it, and of that successor. 0 without dates.
  int64_t logged_at = 0, succeeded_at = 0;

  bool is_finding() const { return !failures.empty() || crashes.stands_out(); }
  double score() const {
    return (failures.empty() ? 0 : kProofScore) - std::log10(std::max(crashes.chance, 1e-50)) +
           static_cast<double>(warnings.size());
  }
  std::string evidence() const {
    std::vector<std::string> parts;
    for (const auto* some : {&failures, &warnings}) {
      for (const auto& [what, count] : *some)
        parts.push_back(count > 1 ? fmt::format("{} ({} times)", what, count) : what);
    }
    if (crashes.programs.size() > 1) {
      std::vector<std::string> names(crashes.programs.begin(), crashes.programs.end());
      if (names.size() > 5) names.resize(5);
      parts.push_back(fmt::format("{} different programs crashed on it ({}), which has a chance of {:.2g}",
                                  crashes.programs.size(), join(names, ", "), crashes.chance));
    }
    if (!parts.empty() && !successor.empty()) parts.push_back(successor + " has been in its slot since");
    return join(parts, "; ");
  }
};

/// Messages that differ only in their numbers are one.
struct Unlisted {
  std::string device, example;
  int64_t count = 0;
  bool may_be_grave = false;
};

class Sentinel {
 public:
  explicit Sentinel(const SentinelRequest& request)
      : request_(request), names_(request.names), crashes_(request.cores) {}

  Assessment run() {
    const LogHost own{request_.host.value_or(host_name())};
    if (request_.sources.empty()) read_log("the kernel's log", own, read_kernel_buffer);
    for (const std::string& source : request_.sources) {
      if (request_.sources.size() > 1 && std::filesystem::exists(Path(source) / "trials.jsonl")) {
        out_.details += report_line("passed over", source + ", a campaign");
      } else if (std::filesystem::is_directory(source)) {
        read_run(source);
      } else {
        // A file or a pipe may have come from anywhere.
        const LogHost guess = source == "-" ? LogHost{own.name, true} : guess_host(source);
        read_log(source == "-" ? "stdin" : source, request_.host || is_kernel_device(source) ? own : guess,
                 std::bind_front(read_log_file, source));
      }
    }
    for (auto& [key, cluster] : crashes_.clusters()) dossiers_.at(key).crashes = std::move(cluster);
    conclude();
    return out_;
  }

 private:
  void read_log(const std::string& name, const LogHost& host,
                const std::function<std::optional<std::string>(LogReader&)>& read) {
    LogReader reader(host, std::bind_front(&Sentinel::file, this), std::bind_front(&Sentinel::see, this));
    std::vector<std::string> doubts;
    ++logs_;
    try {
      const std::optional<std::string> problem = read(reader);
      doubts = reader.finish();
      if (problem && reader.kernel_lines() == 0) doubts.clear();
      if (problem) doubts.push_back(*problem);
    } catch (const Error& error) {
      refuse("{}: {}", name, error.what());
    }
    lines_ += reader.kernel_lines();
    if (std::exchange(is_full_, false))
      doubts.emplace_back("has more devices or crashing programs than can be kept, so some were left out");
    for (const std::string& doubt : doubts) out_.reasons.push_back(fmt::format("{} {}", name, doubt));
  }

  /// One machine may have its domain in one log and not in the next.
  Device renamed(Device device) {
    std::vector<std::string>& alike = hosts_[short_host(names_.own_name(device.host()))];
    const std::string host = device.host(), own = names_.own_name(host);
    auto first = std::ranges::find_if(alike, [&](const std::string& other) { return same_host(other, own); });
    if (first == alike.end()) first = alike.insert(first, own);
    device.name.replace(0, std::min(host.size(), device.name.size()), device.name.empty() ? "" : *first);
    if (!device.hardware.empty() && !device.has_uuid()) device.hardware.replace(0, host.size(), *first);
    return device;
  }

  static const std::string& key_of(const Device& device) {
    return device.hardware.empty() ? device.name : device.hardware;
  }
  Dossier& dossier(const Device& device) {
    return dossiers_.try_emplace(key_of(device), Dossier{device}).first->second;
  }

  void read_run(const Path& path) {
    const Ledger ledger(RunFolder::existing(path).ledger());
    if (const auto damage = ledger.damage()) out_.reasons.push_back(*damage);
    ++runs_;
    for (const Note& note : ledger.notes(Note::Kind::incident)) {
      const Value& incident = note.facts;
      if (incident["device"].is_null()) continue;
      const auto text = [&](const char* key) { return text_or_empty(incident[key]); };
      Dossier& own = dossier(renamed({text("device"), text("hardware"), text("pci_address")}));
      own.failures.add(
          fmt::format("a {} fault in {}{}", text("site"), path.string(), ledger.is_drill() ? ", a drill" : ""));
      for (const Site site : {Site::transport, Site::update, Site::memory})
        own.site = name_of(site) == text("site") ? site : own.site;
      own.only_drills &= ledger.is_drill();
      own.has_host = true;
    }
    for (const Finding& slow : find_stragglers(ledger)) {
      Dossier& own = dossier(renamed(slow.seat->device));
      own.warnings.add(fmt::format("in {}, {}", path.string(), slow.evidence));
      own.only_drills = false;
      own.has_host = true;
    }
  }

  /// Without dates, only one log's own order shows which of two GPUs came later.
  void see(const Sighting& sighting) {
    if (slots_.size() >= kMostDossiers) return;
    const Device device = renamed(sighting.device);
    auto& [last, log] = slots_.try_emplace(device.name, sighting, logs_).first->second;
    const bool may_be_elsewhere = sighting.is_host_guessed && log != logs_ && !names_.knows(device.host());
    const bool has_dates = last.unix_time && sighting.unix_time && !may_be_elsewhere;
    if (has_dates ? sighting.unix_time >= last.unix_time : log == logs_) {
      last = sighting;
      log = logs_;
    } else if (!has_dates && last.device.hardware != device.hardware) {
      last.device.hardware.clear();
    }
  }

  void file(const PlacedEvent& event) {
    using enum LogEvent::Kind;
    ++events_;
    if (event.kind == unlisted || event.kind == unknown) return list(event);
    if (event.kind == crash && (event.program.empty() || (!event.core && event.pci_address.empty())))
      return void(++unplaced_);
    if (dossiers_.size() >= kMostDossiers) return void(is_full_ = true);
    Dossier& own = dossier(renamed(event.device));
    own.only_drills = false;
    own.has_host |= !event.is_host_guessed || names_.knows(event.device.host());
    own.logged_at = std::max(own.logged_at, event.unix_time.value_or(0));
    if (event.kind == failure) own.site = event.site;
    if (event.kind == crash) return void(is_full_ |= !crashes_.add(event, key_of(own.device)));
    (event.kind == failure ? own.failures : own.warnings).add(event.what, event.count);
    if (!event.is_corrected || !event.unix_time || days_ >= kMostDays) return;
    const auto [day, is_new] = own.corrected.try_emplace(*event.unix_time / 86400 * 86400);
    day->second += event.count;
    days_ += is_new ? 1 : 0;
  }

  void list(const PlacedEvent& event) {
    const bool may_be_grave = event.kind == LogEvent::Kind::unknown;
    std::string key = event.what;
    std::erase_if(key, [](unsigned char c) { return std::isxdigit(c) != 0; });
    key = fmt::format("{} {} {} {}", may_be_grave ? 0 : 1, event.device.name, until(event.what, ",").substr(0, 8), key);
    if (unlisted_.size() >= (may_be_grave ? 2 : 1) * kMostUnlisted && !unlisted_.contains(key))
      return void(++left_out_);
    ++unlisted_.try_emplace(key, Unlisted{event.device.name, event.what, 0, may_be_grave}).first->second.count;
  }

  /// A guess at a host would put a name on the bad list that no machine has.
  void remember(const Dossier& own) {
    if (!own.is_finding() && own.warnings.empty()) return;
    if (!own.has_host) guessed_.insert(own.device.host());
    if (!own.has_host && !own.device.has_uuid()) return;
    const Device device = own.has_host && own.successor.empty() ? own.device : Device{"", own.device.hardware};
    out_.events.push_back({.kind = DeviceEvent::Kind::suspicion,
                           .device = device,
                           .reason = own.evidence(),
                           .drill = own.only_drills,
                           .source = own.is_finding() ? "sentinel" : "warnings",
                           .logged_at = own.logged_at});
    if (own.has_host && !own.successor.empty())
      out_.events.push_back({.kind = DeviceEvent::Kind::seen,
                             .device = {own.device.name, own.successor, own.device.pci_address},
                             .logged_at = own.succeeded_at});
    if (!own.has_host || own.corrected.empty()) return;
    Measurements& measured = out_.measurements.emplace_back(Measurements{own.device});
    for (const auto& [day, count] : own.corrected)
      measured.readings.emplace_back(Observation{day})[Metric::logged_errors] = static_cast<double>(count);
  }

  Value show_unlisted() {
    Value listed = Value::list();
    for (const auto& [key, u] : unlisted_) {
      const std::string text =
          fmt::format("{}: {}{}", u.device, u.example, u.count > 1 ? fmt::format(" ({} like it)", u.count) : "");
      if (listed.items().size() < 2 * kMostListed && u.may_be_grave)
        out_.reasons.push_back("how grave this is: " + text);
      if (listed.items().size() < 2 * kMostListed && !u.may_be_grave) out_.details += report_line("also logged", text);
      listed.push(Value::map({{"device", u.device}, {"message", u.example}, {"count", u.count}}));
    }
    if (unlisted_.size() > 2 * kMostListed)
      out_.details += report_line("also logged", fmt::format("{} more kinds of message, which --json lists",
                                                             unlisted_.size() - 2 * kMostListed));
    if (left_out_ > 0)
      out_.reasons.push_back(fmt::format("{} about hardware beyond those listed; give fewer hosts' logs at once",
                                         counted(left_out_, "message")));
    return listed;
  }

  void conclude() {
    std::vector<const Dossier*> ranked;
    for (auto& [key, own] : dossiers_) {
      const auto slot = own.device.has_uuid() ? slots_.find(own.device.name) : slots_.end();
      if (slot != slots_.end() && slot->second.first.device.hardware != own.device.hardware) {
        own.successor = slot->second.first.device.hardware;
        own.succeeded_at = slot->second.first.unix_time.value_or(0);
      }
      if (own.score() > 0 && !own.evidence().empty()) ranked.push_back(&own);
    }
    std::ranges::stable_sort(ranked, std::greater(), &Dossier::score);
    Value listed = Value::list();
    out_.drill = !ranked.empty() && std::ranges::all_of(ranked, &Dossier::only_drills);
    size_t watched = 0;
    for (const Dossier* own : ranked) {
      listed.push(Value::map({{"device", own->device.name},
                              {"score", own->score()},
                              {"programs", own->crashes.programs.size()},
                              {"chance", own->crashes.chance},
                              {"evidence", own->evidence()}}));
      if (own->is_finding())
        out_.findings.push_back({.seat = Seat{-1, own->device},
                                 .step = -1,
                                 .site = own->site,
                                 .guard = Guard::logs,
                                 .evidence = own->evidence()});
      if (!own->is_finding() && watched++ < kMostListed)
        out_.details += report_line("to watch", own->device.name + ": " + own->evidence());
      remember(*own);
    }
    if (watched > kMostListed)
      out_.details += report_line("to watch", fmt::format("{} more, which --json lists", watched - kMostListed));
    const Value unlisted = show_unlisted();
    if (unplaced_ > 0)
      out_.details += report_line(
          "note", counted(unplaced_, "crash names", "crashes name") + " no core or no program, and cannot be placed");
    if (!guessed_.empty())
      out_.details += report_line(
          "note",
          fmt::format("'{}' is a guess at a host, so no history keeps that name; give --host", *guessed_.begin()));
    if (!out_.findings.empty())
      out_.details +=
          report_line("next", program_word() + " scan --duration 10m  # on the hosts above, with a rank for each GPU");
    out_.facts = Value::map(
        {{"ranking", listed}, {"unlisted", unlisted}, {"lines", lines_}, {"events", events_}, {"runs", runs_}});
    out_.summary = fmt::format("{} in {} and {}", watched > 0 ? "no device has failed" : "no device stands out",
                               counted(lines_, "line"), counted(runs_, "run"));
  }

  const SentinelRequest& request_;
  const NodeNames& names_;
  CrashClusters crashes_;
  std::map<std::string, Dossier> dossiers_;
  /// The last GPU in each, and the log that says so.
  std::map<std::string, std::pair<Sighting, int64_t>> slots_;
  std::map<std::string, std::vector<std::string>> hosts_;
  std::map<std::string, Unlisted> unlisted_;
  std::set<std::string> guessed_;
  int64_t logs_ = 0, runs_ = 0, lines_ = 0, events_ = 0, unplaced_ = 0, left_out_ = 0;
  size_t days_ = 0;
  bool is_full_ = false;
  Assessment out_;
};

}  // namespace

Assessment keep_watch(const SentinelRequest& request) { return Sentinel(request).run(); }

}  // namespace lockstep::fleet
