#include "triage/fleet/health/overview.h"

#include <algorithm>
#include <future>

#include "kernels/devices/hosts.h"
#include "kernels/support/text.h"

namespace lockstep::fleet {
namespace {

/// Proof before suspicion, and drills last.
auto badness(const KnownDevice& d) {
  const Standing& s = d.standing;
  return std::tuple(!s.drill, s.quarantined, s.faults, s.is_suspected(), s.suspicions.size(), d.trend.strength);
}

class Surveyor {
 public:
  Surveyor(FleetState state, const OverviewRequest& request) : request_(request), names_(std::move(state.names)) {
    out_.now = request.now;
    for (Standing& standing : state.standings) add(std::move(standing));
    for (DeviceEvent& event : state.events) {
      if (const auto index = find(event.device)) out_.devices[*index].events.push_back(std::move(event));
    }
  }

  void judge_trends(std::vector<Measurements> measured) {
    std::vector<size_t> indexes;
    for (Measurements& own : measured) {
      names_.learn(own.device.host());
      own.device = names_.as_launched(own.device);
      if (!find(own.device)) add({own.device});
      indexes.push_back(*find(own.device));
    }
    std::vector<std::vector<int64_t>> incidents(measured.size());
    for (size_t i = 0; i < measured.size(); ++i) {
      for (const DeviceEvent& event : out_.devices[indexes[i]].events) {
        if (event.kind == DeviceEvent::Kind::lift) incidents[i].clear();
        if (event.kind == DeviceEvent::Kind::fault && !event.drill && event.source != "scan")
          incidents[i].push_back(event.unix_time);
      }
    }
    Trends trends = find_trends(measured, incidents, request_.now);
    out_.comparisons = trends.comparisons;
    for (size_t i = 0; i < measured.size(); ++i) {
      KnownDevice& device = out_.devices[indexes[i]];
      if (trends.devices[i].strength < device.trend.strength) continue;
      device.trend = std::move(trends.devices[i]);
      device.measurements = std::move(measured[i]);
    }
  }

  Overview finish() {
    for (const std::string& name : request_.nodes) wanted_[names_.node(name)] = name;
    for (KnownDevice& device : out_.devices) {
      const std::string host = device.standing.device.host();
      if (!host.empty() && !device.standing.is_removed) device.node = names_.node(host);
    }
    if (!wanted_.empty()) std::erase_if(out_.devices, [&](const KnownDevice& d) { return !wanted_.contains(d.node); });
    out_.hosts = {{"good", {}}, {"bad", {}}, {"overdue", {}}, {"watch", {}}};
    for (KnownDevice& device : out_.devices) place(device);
    for (const auto& [node, name] : wanted_) {
      if (!gpus_.contains(node)) list("overdue", node);
    }
    for (const auto& [node, gpus] : gpus_) {
      const auto [present, passed] = gpus;
      if (passed < present)
        out_.partly_scanned[node] = fmt::format("{} of its {} passed a scan", passed, counted(present, "GPU"));
      const bool is_untested = passed < present || (!scanned_.contains(node) && !bad_.contains(node));
      if (is_untested || !bad_.contains(node)) list(is_untested ? "overdue" : "good", node);
    }
    // An entry that only says how many GPUs a host has is no device.
    std::erase_if(out_.devices, [](const KnownDevice& d) { return d.standing.gpus > 0 && d.reasons().empty(); });
    std::ranges::stable_sort(out_.devices, std::greater(), badness);
    return std::move(out_);
  }

 private:
  static std::string key_of(const std::string& name) {
    return short_host(name.substr(0, name.find('/'))) + name.substr(std::min(name.find('/'), name.size()));
  }

  void add(Standing standing) {
    for (const std::string& name : {standing.device.name, standing.device.hardware}) {
      if (!name.empty()) indexes_.emplace(key_of(name), out_.devices.size());
    }
    out_.devices.push_back({std::move(standing), ""});
  }

  std::optional<size_t> find(const Device& device) const {
    for (const std::string& name : {device.hardware, device.name}) {
      for (auto [at, end] = indexes_.equal_range(key_of(name)); at != end; ++at) {
        if (same_device(out_.devices[at->second].standing.device, device)) return at->second;
      }
    }
    return std::nullopt;
  }

  void list(const char* which, const std::string& node) {
    const auto wanted = wanted_.find(node);
    if (wanted != wanted_.end() || names_.is_node(node)) {
      out_.hosts[which].insert(wanted != wanted_.end() ? wanted->second : node);
    } else {
      out_.unnamed.insert(node);
    }
  }

  void place(KnownDevice& device) {
    const Standing& s = device.standing;
    device.is_overdue =
        device.computes() && !s.quarantined && !s.is_removed &&
        static_cast<double>(request_.now) - static_cast<double>(s.scanned_at) > request_.overdue_seconds;
    if (device.node.empty()) return;
    auto& [present, passed] = gpus_[device.node];
    present = std::max(present, s.gpus);
    passed += s.device.has_uuid() && s.scanned_at > 0 ? 1 : 0;
    if (s.scanned_at > 0) scanned_.insert(device.node);
    if (!s.drill && s.is_accused()) list("bad", *bad_.insert(device.node).first);
    if (device.is_overdue) list("overdue", device.node);
    if (!device.trend.signs.empty()) list("watch", device.node);
  }

  const OverviewRequest& request_;
  NodeNames names_;
  std::multimap<std::string, size_t> indexes_;
  /// As the user has called them.
  std::map<std::string, std::string> wanted_;
  /// Of each node: how many it has, and how many have passed.
  std::map<std::string, std::pair<int64_t, int64_t>> gpus_;
  std::set<std::string> bad_, scanned_;
  Overview out_;
};

}  // namespace

std::vector<std::string> KnownDevice::reasons() const {
  std::vector<std::string> all;
  if (standing.quarantined || standing.faults > 0) all.push_back(standing.reason);
  for (const auto& [source, reason] : standing.suspicions) all.push_back(fmt::format("{}: {}", source, reason));
  return all;
}

Overview survey_fleet(const Fleet& fleet, const OverviewRequest& request) {
  auto measured = std::async(request.reads_measurements ? std::launch::async : std::launch::deferred, read_measurements,
                             fleet.folder());
  Surveyor surveyor(fleet.read(), request);
  if (request.reads_measurements) surveyor.judge_trends(measured.get());
  return surveyor.finish();
}

}  // namespace lockstep::fleet
